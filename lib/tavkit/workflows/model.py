"""From a channel's name to a client for it. HTTP is imported only once a model is wanted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tavkit.base import shapes
from tavkit.base.errors import Report, TavError, naming
from tavkit.base.jsonio import Json, pointer
from tavkit.config import Config
from tavkit.prefs import catalog
from tavkit.prefs.channels import CHAT_API, Channel, channel, is_key_name, mapping
from tavkit.prefs.values import Tagged, looked_up, walk
from tavkit.workflows.prefs import Preferences

if TYPE_CHECKING:
    from tavkit.model.chat import Client
    from tavkit.model.endpoint import Endpoint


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
    found = _from_environment(config, chooser.channel)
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
        server = _endpoint(prefs, _from_environment(config, channel(prefs.settings, endpoint)))
    return embeddings.embed(server, model, texts, deadline) if texts else []


def _from_environment(config: Config, found: Channel) -> Channel:
    """The channel with the address and headers that it takes from variables."""
    fields = dict(found.config)
    if "baseURL" in fields:
        fields["baseURL"] = looked_up(fields["baseURL"], config.env)
    if headers := mapping(fields, "headers"):
        fields["headers"] = {name: looked_up(value, config.env) for name, value in headers.items()}
    return Channel(found.name, fields)


def _endpoint(prefs: Preferences, found: Channel, *, with_key: bool = True) -> "Endpoint":
    from tavkit.model.endpoint import Endpoint

    with naming(prefs.files.source(*found.path), pointer(*found.path)):
        _vet(found)
        headers = {name: value for name, value in mapping(found.config, "headers").items() if value}
        idle_ms = found.config.get("streamIdleTimeoutMs") or found.config.get("timeoutMs") or 0
        url = _base_url(prefs.config, found)
        key = _key(prefs.config, found.key_env) if with_key else None
        return Endpoint(url, key, headers, idle_ms / 1000)


def _vet(found: Channel) -> None:
    """Refuse a channel that tav would misread."""
    from tavkit.prefs.check import channel_faults

    if (api := found.api or catalog.OTHER_APIS.get(found.name, CHAT_API)) != CHAT_API:
        raise TavError(f"channel {found.name} speaks {api}, and tav only {CHAT_API}")
    for path, problem in channel_faults(found):
        raise TavError(problem, place=pointer(*path))
    for path, value in walk(found.config, found.path):
        if isinstance(value, Tagged) and path[-1] not in ("displayName", "name"):
            cause = "is computed by dsh, and tav runs no JavaScript here"
            hint = "Write the value out. baseURL and headers may be process.env.NAME, if it is set"
            raise TavError(cause, place=pointer(*path), hint=hint)


def _base_url(config: Config, found: Channel) -> str:
    if found.is_official:
        # dsh 0.2 uses DeepSeek's Anthropic API, which stands below the one that we speak.
        url = found.base_url or config.env.get("DEEPSEEK_BASE_URL") or catalog.CHAT_URLS["deepseek"]
        return url.rstrip("/").removesuffix("/anthropic")
    if not found.base_url:
        hint = f"Give it one: tav prefs add {found.name} --base-url URL"
        raise TavError(f"channel {found.name} has no baseURL", hint=hint)
    return found.base_url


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
