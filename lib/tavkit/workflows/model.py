"""From a channel's name to a client for it. HTTP is imported only once a model is wanted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tavkit.base import shapes
from tavkit.base.errors import Report, TavError, naming
from tavkit.base.jsonio import Json, pointer
from tavkit.config import Config
from tavkit.prefs.channels import CHAT_API, Channel, channel, is_key_name, mapping, text
from tavkit.workflows.prefs import Preferences

if TYPE_CHECKING:
    from tavkit.model.chat import Client
    from tavkit.model.endpoint import Endpoint

_OFFICIAL_URL = "https://api.deepseek.com"


def open_model(
    config: Config,
    report: Report,
    provider: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    *,
    profile: str | None = None,
    dry_run: bool = False,
) -> "Client":
    """A client for the named channel, else for dsh's default. It has not connected yet.

    For a `dry_run`, which only looks at requests, no key is needed.
    """
    prefs = Preferences.read(config, profile)
    chooser = prefs.chooser(provider)
    found = chooser.channel
    endpoint = _endpoint(prefs, found, with_key=not dry_run)
    choice = chooser.choose(model, effort)
    if not (found.own_effort or found.is_official):  # These have an effort for when none is chosen.
        choice = chooser.with_effort(choice)
    from tavkit.model.chat import Client

    return Client(found, choice, endpoint, report, effort_is_fixed=bool(effort))


def request_parts(record: Any, system: str | None = None) -> tuple[list[Json], list[Json], Json]:
    """The messages, tools and params of a record such as `prompt build` prints."""
    shapes.check(record, {"messages": [{"role": str}], "tools": [dict], "params": dict})
    messages = record.get("messages")
    if not messages or not all(message.get("role") for message in messages):
        raise TavError("needs `messages`, a list of {role, content}")
    first = [{"role": "system", "content": system}] if system else []
    return first + messages, record.get("tools") or [], record.get("params") or {}


def embed(
    config: Config,
    texts: Sequence[str],
    *,
    endpoint: str,
    model: str,
    key_env: str = "",
    deadline: float | None = None,
) -> list[list[float]]:
    """One try at a vector for each text. `endpoint` is a base URL or the name of a channel."""
    from tavkit.model import embeddings
    from tavkit.model.endpoint import Endpoint

    if "://" in endpoint:
        server = Endpoint(endpoint, _key(config, key_env))
    else:
        prefs = Preferences.read(config)
        server = _endpoint(prefs, channel(prefs.settings, endpoint))
    return embeddings.embed(server, model, texts, deadline) if texts else []


def _endpoint(prefs: Preferences, found: Channel, *, with_key: bool = True) -> "Endpoint":
    from tavkit.prefs.check import channel_faults
    from tavkit.prefs.values import Tagged, walk

    with naming(prefs.files.source(found.path[0]).path, pointer(*found.path)):
        if found.api not in (None, CHAT_API):
            raise TavError(f"channel {found.name} speaks {found.api}, and tav only {CHAT_API}")
        for path, problem in channel_faults(found):
            raise TavError(problem, place=pointer(*path))
        for path, value in walk(found.config, found.path):
            if isinstance(value, Tagged):
                cause = "is computed by dsh, and tav does not run it"
                raise TavError(cause, place=pointer(*path), hint="Write the value out")
        from tavkit.model.endpoint import Endpoint

        headers = {name: value for name, value in mapping(found.config, "headers").items() if value}
        idle_ms = found.config.get("streamIdleTimeoutMs") or found.config.get("timeoutMs") or 0
        url = _base_url(prefs.config, found)
        key = _key(prefs.config, found.key_env) if with_key else None
        return Endpoint(url, key, headers, idle_ms / 1000)


def _base_url(config: Config, found: Channel) -> str:
    url = text(found.config, "baseURL")
    if found.is_official:
        # dsh 0.2 uses DeepSeek's Anthropic API, which stands below the one that we speak.
        url = url or config.env.get("DEEPSEEK_BASE_URL") or _OFFICIAL_URL
        return url.rstrip("/").removesuffix("/anthropic")
    if not url:
        cause = f"channel {found.name} has no baseURL, and tav does not have dsh's catalog"
        raise TavError(cause, hint="Add the field")
    return url


def _key(config: Config, name: str | None) -> str | None:
    from tavkit.dsh.credentials import find_key

    if not name:
        return None
    if key := find_key(name, config.env, config.dsh_home):
        return key
    if not is_key_name(name):
        raise TavError("the key stands where the name of its variable belongs")
    hint = f"Export {name}, or put it in {config.dsh_home / '.env'}"
    raise TavError("the channel's key is not set", hint=hint)
