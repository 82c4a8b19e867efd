"""The mistakes in model settings that dsh does not point out. An error is one that dsh trips on."""

import re
from collections import Counter
from collections.abc import Iterator

from tavkit.base.errors import Finding, Severity
from tavkit.base.jsonio import Json, pointer
from tavkit.prefs import catalog, retries, schema
from tavkit.prefs.channels import (
    APIS,
    BUILT_IN,
    DECLARED,
    DEFAULT,
    LEVELS,
    OFFICIAL,
    SECTIONS,
    VARIABLE_NAME,
    Channel,
    channel,
    channels,
    is_key_name,
    mapping,
)
from tavkit.prefs.choosing import default_choice
from tavkit.prefs.values import Path, walk

# A section: its shape, the code of a fault in it, and what dsh then does without a word.
_SECTIONS = {
    DECLARED: ({"providers": {"*": schema.PROVIDER}}, "drops-providers", "drops every provider"),
    BUILT_IN: (schema.OFFICIAL_PROVIDER, "drops-official", "ignores this section"),
    DEFAULT: (schema.DEFAULT_MODEL, "default-ignored", f"falls back to {OFFICIAL}, or stops"),
}
_SIGNED_IN = "deepseek-account"  # The channel that dsh 0.2 brings for those who sign in.
_HEADER_NAME = r"[-\w!#$%&'*+.^`|~]+"
# Fields that dsh ignores in the wrong place, and where they belong.
_MISPLACED = {
    "supportsReasoningEffort": "under compat",
    "thinkingFormat": "under compat",
    "retryPolicy": "on the channel",
    "reasoningEffort": f"in {DEFAULT}; a model's tiers are reasoningEfforts",
}


def check(settings: Json, *, default_is_row: bool = False) -> list[Finding]:
    """A patch's row replaces dsh's own default whole, where settings.yaml only adds to it."""
    needed = ("provider", "model") if default_is_row and DEFAULT in settings else ()
    given = settings.get(DEFAULT)
    missing = [name for name in needed if isinstance(given, dict) and name not in given]
    found = [_fault((DEFAULT, name), "is missing") for name in missing]
    for name, (shape, _, _) in _SECTIONS.items():
        if settings.get(name) is not None:
            found += (_fault(*fault) for fault in schema.faults(settings[name], shape, (name,)))
    for each in channels(settings).values():
        found += [_fault(*fault) for fault in _conflicts(each)]
        found += [*_key_name(each), *_completeness(each), *_models(each)]
    return [*found, *_merge_keys(settings), *_default(settings)]


def channel_faults(each: Channel) -> Iterator[tuple[Path, str]]:
    """The values of a channel that are of the wrong type or out of range."""
    shape = schema.OFFICIAL_PROVIDER if each.is_official else schema.PROVIDER
    return schema.faults(each.config, shape, each.path)


def _fault(path: Path, problem: str) -> Finding:
    _, code, result = _SECTIONS[str(path[0])]
    return _finding(code, path, f"{problem}; dsh then {result}")


def _finding(code: str, path: Path, message: str, severity: Severity = "error") -> Finding:
    return Finding(code, message, severity, pointer(*path))


def _conflicts(each: Channel) -> Iterator[tuple[Path, str]]:
    """What dsh refuses although each value has the right type."""
    plan = retries.backoff(each.policy)
    first, longest = plan["initialDelayMs"], plan["maxDelayMs"]
    if isinstance(first, int | float) and isinstance(longest, int | float) and first > longest:
        problem = f"initialDelayMs ({first}) must not be above maxDelayMs ({longest})"
        yield (*each.path, "retryPolicy", "backoff"), problem
    if each.is_official:
        if each.config.get("thinking") == "disabled" and each.own_effort not in (None, "off"):
            yield (*each.path, "reasoningEffort"), "must be off while thinking is disabled"
        return
    if not each.name:
        yield each.path, "a provider needs a name"
    if each.config.get("defaultInput") == []:
        yield (*each.path, "defaultInput"), "must name text or image"
    if not all(re.fullmatch(_HEADER_NAME, name, re.A) for name in mapping(each.config, "headers")):
        yield (*each.path, "headers"), "holds a name that HTTP does not allow"


def _key_name(each: Channel) -> Iterator[Finding]:
    """Other names than these are faults of the schema."""
    if each.key_env and re.fullmatch(VARIABLE_NAME, each.key_env) and not is_key_name(each.key_env):
        message = "looks like a key, and must be the name of the variable that holds it"
        yield _finding("key-in-settings", (*each.path, "apiKeyEnv"), message, "warning")


def _completeness(each: Channel) -> Iterator[Finding]:
    if each.is_official:
        return
    if each.config.get("models") and each.config.get("modelOverrides"):
        message = "cannot stand beside a list of models; put these fields on its entries"
        yield _finding("unusable-channel", (*each.path, "modelOverrides"), message)
    if each.name in catalog.PROVIDERS:
        return
    for field in ("api", "baseURL", "models"):
        if not each.config.get(field):
            message = "is missing, and dsh's catalog does not have this provider"
            yield _finding("unusable-channel", (*each.path, field), message)
    if "apiKeyEnv" not in each.config and not each.config.get("headers"):
        message = "is missing; tav then sends no key, but dsh wants one even for a local server"
        yield _finding("no-key-name", (*each.path, "apiKeyEnv"), message, "warning")


def _models(each: Channel) -> Iterator[Finding]:
    yield from _compat(each, each.config, each.path)
    listed = each.config.get("models") if each.listed else []
    seen: Counter[str] = Counter()
    for index, entry in enumerate(listed or ()):
        path: Path = (*each.path, "models", index)
        if isinstance(entry, dict) and isinstance(name := entry.get("id"), str):
            seen[name] += 1
            if seen[name] == 2:
                yield _finding("unusable-model", path, f"the model {name} is listed twice")
            yield from [*_tiers(entry, path), *_compat(each, entry, path)]
            if each.own_effort in LEVELS and not each.offers(name, each.own_effort):
                message = f"lacks the channel's effort {each.own_effort}, so one must be selected"
                yield _finding("undeclared-effort", path, message, "warning")
    for name in mapping(each.config, "modelOverrides"):
        entry, path = each.entry(name), (*each.path, "modelOverrides", name)
        yield from [*_tiers(entry, path), *_compat(each, entry, path)]


def _tiers(entry: Json, path: Path) -> Iterator[Finding]:
    tiers, path = entry.get("reasoningEfforts", False), (*path, "reasoningEfforts")
    if tiers is None or (isinstance(tiers, dict) and not tiers.keys() - {"off"}):
        yield _finding("unusable-model", path, "needs an effort other than off, or must be false")
    for level, word in mapping(entry, "reasoningEfforts").items():
        if word == "" or (word is None and level != "off"):
            yield _finding("unusable-model", (*path, level), "needs the word to send")


def _compat(each: Channel, owner: Json, path: Path) -> Iterator[Finding]:
    for name, home in _MISPLACED.items():
        if name in owner and not (name == "retryPolicy" and owner is each.config):
            message = f"has no effect here; it belongs {home}"
            yield _finding("misplaced", (*path, name), message, "warning")
    for name, value in mapping(owner, "compat").items():
        place = (*path, "compat", name)
        if name not in schema.COMPAT:  # A later dsh may know it.
            message = "is not a known switch; dsh refuses a model with one that it does not know"
            yield _finding("unknown-compat", place, message, "warning")
        elif value is None:
            yield _finding("unusable-model", place, "needs a value")
        elif each.api in APIS and each.api not in schema.COMPAT[name][1]:
            yield _finding("unusable-model", place, f"is not a switch of the API {each.api}")


def _merge_keys(settings: Json) -> Iterator[Finding]:
    for name in SECTIONS:
        for path, _ in walk(settings.get(name), (name,)):
            if path[-1] == "<<":
                yield _finding("merge-key", path, "dsh does not merge; write these fields out")


def _default(settings: Json) -> Iterator[Finding]:
    if (choice := default_choice(settings)) is None:
        return
    provider, model, effort = choice
    if provider not in channels(settings):
        if provider != _SIGNED_IN:
            message = f"the settings have no channel {provider!r}"
            yield _finding("unknown-channel", (DEFAULT, "provider"), message)
    elif not (found := channel(settings, provider)).serves(model):
        yield _finding("unknown-model", (DEFAULT, "model"), f"{provider} has no model {model!r}")
    elif effort and not found.offers(model, effort):
        message = f"{model} has no effort {effort!r}, so every request fails"
        yield _finding("undeclared-effort", (DEFAULT, "reasoningEffort"), message)
