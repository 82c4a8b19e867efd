"""The channels in dsh's settings, the built-in one and the declared ones, behind one view.

Settings are a mapping of sections, whichever file holds them. A value of the wrong type reads
as missing here, and `prefs.check` says what is wrong with it.
"""

import re
from typing import Any

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.shapes import without_nulls
from tavkit.prefs.catalog import CHAT_URLS

DECLARED, BUILT_IN, DEFAULT, PLUGIN = SECTIONS = (
    "llm-pi-ai",
    "llm-deepseek",
    "agent-default-model",
    "dsh-model-memory",
)
OFFICIAL = "deepseek-official"
OFFICIAL_MODEL = "deepseek-flash"
OFFICIAL_KEY = "DEEPSEEK_API_KEY"
LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
OFFICIAL_TIERS: Json = {"off": None, "low": "low", "high": "high", "max": "max"}
CHAT_API = "openai-completions"
APIS = (CHAT_API, "openai-responses", "anthropic-messages")
VARIABLE_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
ADD_HINT = "Add one: tav prefs add NAME --base-url URL --key-env VARIABLE --model MODEL"
_SHORTEST_KEY = 8


def mapping(parent: Json, *keys: str) -> Json:
    """The mapping at a path, or an empty one that belongs to nothing."""
    for key in keys:
        parent = found if isinstance(found := parent.get(key), dict) else {}
    return parent


def text(parent: Json, key: str) -> str | None:
    return (found or None) if isinstance(found := parent.get(key), str) else None


def is_key_name(word: str) -> bool:
    """Whether `word` is safe to show and store. People paste the key where its name belongs."""
    random_run = r"(?=[^_]*[a-z])(?=[^_]*\d)[^_]{20}|[0-9A-Z]{32}"
    return bool(re.fullmatch(VARIABLE_NAME, word)) and not re.search(random_run, word)


class Channel:
    """One provider. `config` is its part of the settings."""

    def __init__(self, name: str, config: Json) -> None:
        self.name, self.config = name, config
        self.is_official = name == OFFICIAL
        self.path = (BUILT_IN,) if self.is_official else (DECLARED, "providers", name)
        self.api = text(config, "api") or (CHAT_API if self.is_official else None)
        self.base_url = text(config, "baseURL") or CHAT_URLS.get(name)
        self.key_env = text(config, "apiKeyEnv") or (OFFICIAL_KEY if self.is_official else None)
        self.policy = mapping(config, "retryPolicy")
        # What dsh sends when no effort is selected.
        self.own_effort = text(config, "reasoningEffort" if self.is_official else "reasoning")
        listed = config["models"] if isinstance(config.get("models"), list) else []
        self.listed = {m["id"]: m for m in listed if isinstance(m, dict) and text(m, "id")}

    @property
    def models(self) -> list[str]:
        named = list(self.listed or mapping(self.config, "modelOverrides"))
        return named or [OFFICIAL_MODEL] * self.is_official

    @property
    def secrets(self) -> list[str]:
        """What may be a key in the settings themselves: a header, or a part of the URL's query."""
        values = [*mapping(self.config, "headers").values()]
        values += re.findall(r"[?&][^=&]*=([^&]+)", self.base_url or "")
        return [value for value in values if isinstance(value, str) and len(value) >= _SHORTEST_KEY]

    def serves(self, model: str) -> bool:
        """Without a list the models are those of dsh's catalog, so any name may be right."""
        return self.is_official or not self.listed or model in self.listed

    def entry(self, model: str) -> Json:
        found: Json = self.listed.get(model) or mapping(self.config, "modelOverrides", model)
        return found

    def size(self, model: str, field: str) -> int | None:
        """A model's `contextWindow` or `maxTokens`, else the one that its channel gives to all."""
        shared = {"contextWindow": "defaultContextWindow", "maxTokens": "defaultMaxTokens"}[field]
        own = self.config.get(field) if self.is_official else None
        size: int | None = self.entry(model).get(field) or self.config.get(shared) or own
        return size

    def compat(self, model: str) -> Json:
        own = mapping(self.entry(model), "compat")
        return without_nulls(mapping(self.config, "compat")) | without_nulls(own)

    def tiers(self, model: str) -> Json | None:
        """Each effort of a model with the word that is sent for it; None if only dsh knows."""
        if self.is_official:
            return {"off": None} if self.config.get("thinking") == "disabled" else OFFICIAL_TIERS
        declared: Any = self.entry(model).get("reasoningEfforts")
        if isinstance(declared, dict):
            return {level: declared[level] for level in LEVELS if level in declared}
        is_custom = self.listed and self.api and self.config.get("baseURL")
        return {} if declared is False or (declared is None and is_custom) else None

    def offers(self, model: str, effort: str) -> bool:
        tiers = self.tiers(model)
        return effort in (LEVELS if tiers is None else tiers)


def channels(settings: Json) -> dict[str, Channel]:
    """The declared channels, then the built-in one if the settings speak of it."""
    declared = mapping(settings, DECLARED, "providers")
    found = {name: Channel(name, mapping(declared, name)) for name in declared}
    default = mapping(settings, DEFAULT)
    if BUILT_IN in settings or (default and default.get("provider", OFFICIAL) == OFFICIAL):
        found[OFFICIAL] = channel(settings, OFFICIAL)
    return found


def channel(settings: Json, name: str) -> Channel:
    if name == OFFICIAL:
        return Channel(name, mapping(settings, BUILT_IN))
    declared = mapping(settings, DECLARED, "providers")
    if name not in declared:
        known = ", ".join(channels(settings))
        hint = f"There are: {known}" if known else ADD_HINT
        raise TavError(f"there is no channel {name!r}", hint=hint)
    return Channel(name, mapping(declared, name))
