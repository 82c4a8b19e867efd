"""Changes to the settings, made in place. Each touches only the fields that it is about."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.prefs import retries
from tavkit.prefs.channels import (
    CHAT_API,
    DECLARED,
    DEFAULT,
    LEVELS,
    OFFICIAL,
    Channel,
    channel,
    is_key_name,
    mapping,
)
from tavkit.prefs.choosing import default_choice, nearest_tier
from tavkit.prefs.remembered import Choice
from tavkit.prefs.request import compat_of

# Each effort with the word to send for it. None keeps the word that it has, or uses its own name.
Tiers = dict[str, str | None]


def parse_tiers(listing: str) -> Tiers:
    """Read "low,high,max=xhigh", or "none" for a model that does not reason."""
    if listing.strip() == "none":
        return {}
    pairs = [part.partition("=") for part in listing.split(",") if part.strip()]
    tiers = {level.strip(): word.strip() or None for level, _, word in pairs}
    for level in tiers:
        if level not in LEVELS:
            raise TavError(f"{level!r} is not an effort", hint=f"There are: {', '.join(LEVELS)}")
    if not tiers.keys() - {"off"}:
        raise TavError("a model needs an effort other than off", hint="Or give --efforts none")
    return tiers


def add_channel(
    settings: Json, name: str, fields: Json, models: Sequence[Json], *, replace: bool
) -> None:
    """Declare a channel, or give an existing one more models. Its fields change only on demand."""
    _vet(name, fields, models)
    if "baseURL" in fields:  # Vendors print the whole address, and clients add its end themselves.
        fields = fields | {"baseURL": re.sub("/chat/completions/?$", "", fields["baseURL"])}
    providers = _open(settings, DECLARED, "providers")
    if name not in providers:
        if not (fields.get("baseURL") and models):
            raise TavError("a new channel needs --base-url and --model")
        fields = {"api": CHAT_API} | fields
    config = _open(settings, DECLARED, "providers", name)
    for field, value in fields.items():
        if config.get(field, value) != value and not replace:
            raise TavError(f"channel {name} has another {field}", hint="Use --force to replace it")
    if models and config and not config.get("models") and not replace:
        cause = f"a list of models would take the place of dsh's catalog for {name}"
        raise TavError(cause, hint="Use --force if that is meant")
    config.update(fields)
    listed = Channel(name, config).listed
    for model in models:
        if model["id"] not in listed:
            config["models"] = config.get("models") or []
            if not isinstance(config["models"], list):
                raise _not_plain(DECLARED, "providers", name, "models")
            config["models"].append(listed.setdefault(model["id"], {}))
        listed[model["id"]].update(model)


def set_retries(settings: Json, found: Channel, count: retries.Retries) -> None:
    policy = retries.with_retries(found.policy, count)
    if count != "default" or len(policy) > 1:
        holder = _open(settings, *found.path, "retryPolicy")
        holder.clear()
        holder.update(policy)
    elif found.policy != policy:
        found.config.pop("retryPolicy", None)


def set_tiers(settings: Json, found: Channel, model: str, tiers: Tiers) -> None:
    if found.is_official:
        raise TavError(f"the efforts of {OFFICIAL} are fixed: off, low, high and max")
    entry = found.listed.get(model) or _open(settings, *found.path, "modelOverrides", model)
    words = {level: level for level in LEVELS} | {"off": None} | (found.tiers(model) or {})
    entry["reasoningEfforts"] = {
        level: tiers[level] or words[level] for level in LEVELS if level in tiers
    } or False
    if not tiers:
        if mapping(entry, "compat").get("supportsReasoningEffort"):
            entry["compat"]["supportsReasoningEffort"] = False
    elif found.api == CHAT_API:  # On the other APIs these switches are an error.
        compat = _open(entry, "compat")
        compat["supportsReasoningEffort"] = True
        if "thinkingFormat" not in found.compat(model):
            compat["thinkingFormat"] = compat_of(found, model)["thinkingFormat"]


def set_default(settings: Json, choice: Choice) -> None:
    section = _open(settings, DEFAULT)
    section.update(provider=choice.provider, model=choice.model, reasoningEffort=choice.effort)
    if choice.effort is None:
        del section["reasoningEffort"]


def refit_default(settings: Json, report: Report) -> None:
    """Move the default to the best tier left, if its model has lost the one that it was on."""
    default = default_choice(settings)
    if default and default.effort:
        effort = nearest_tier(channel(settings, default.provider), default.model, default.effort)
        if effort != default.effort:
            set_default(settings, default._replace(effort=effort))
            message = f"{default.model} has lost {default.effort}, so the default effort is now"
            report(Finding("effort-changed", f"{message} {effort or 'unset'}"))


def _open(parent: Json, *keys: str) -> Json:
    """The mapping at a path, made where it is missing."""
    for depth, key in enumerate(keys, 1):
        if parent.get(key) is None:
            parent[key] = {}
        if not isinstance(parent := parent[key], dict):
            raise _not_plain(*keys[:depth])
    return parent


def _not_plain(*path: str) -> TavError:
    cause = "is computed with !!js or is of the wrong type"
    return TavError(cause, place=pointer(*path), hint="Edit it by hand")


def _vet(name: str, fields: Json, models: Sequence[Json]) -> None:
    """Refuse what cannot work, and a key given where only its name may be stored."""
    if name == OFFICIAL:
        raise TavError(f"{OFFICIAL} is built in", hint=f"Choose it with: tav prefs use {OFFICIAL}")
    for word in (name, *(model["id"] for model in models)):
        if not word.strip() or not word.isprintable():
            raise TavError(f"{word!r} cannot be the name of a channel or model")
    if "apiKeyEnv" in fields and not is_key_name(fields["apiKeyEnv"]):
        raise TavError("--key-env takes the name of a variable, such as MY_API_KEY, never the key")
    if "baseURL" in fields and not _is_base_url(fields["baseURL"]):
        raise TavError(
            "--base-url takes an address like https://host/v1, with no password or query"
        )


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return (
        bool(reachable) and url.isprintable() and not (parts.password or parts.query or " " in url)
    )
