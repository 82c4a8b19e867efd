"""Which channel, model and effort are meant: what was asked, else what was last chosen."""

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.prefs.channels import (
    ADD_HINT,
    DEFAULT,
    LEVELS,
    OFFICIAL,
    OFFICIAL_MODEL,
    PLUGIN,
    Channel,
    channel,
    channels,
    mapping,
    text,
)
from tavkit.prefs.remembered import Choice, Remembered


def default_choice(settings: Json) -> Choice | None:
    """What the next dsh session starts with, if the settings say."""
    if not (section := mapping(settings, DEFAULT)):
        return None
    section = {"provider": OFFICIAL, "model": OFFICIAL_MODEL} | section
    provider, model = text(section, "provider"), text(section, "model")
    return Choice(provider, model, text(section, "reasoningEffort")) if provider and model else None


class Chooser:
    """The choices on one channel.

    What is remembered for a named channel comes first. With none named, dsh's default does.
    """

    def __init__(self, settings: Json, memory: Remembered, provider: str | None = None) -> None:
        default = default_choice(settings)
        if not (provider or default) and settings.get(DEFAULT):
            cause = f"{DEFAULT} is invalid or computed, so tav cannot tell the default channel"
            raise TavError(cause, hint="Name a channel, or see: tav prefs check")
        name = provider or (default.provider if default else _any_channel(settings, memory))
        self.channel, self.memory = channel(settings, name), memory
        self.default = default if default and default.provider == name else None
        self._default_first = not provider
        self._fallback = text(mapping(settings, PLUGIN), "defaultFallbackEffort") or "max"

    def choose(self, model: str | None = None, effort: str | None = None) -> Choice:
        """Fill in what was not asked. The effort stays None if none was ever chosen."""
        found = self.channel
        if not (model := model or self.last_model()):
            raise TavError(f"channel {found.name} lists no model", hint="Name one")
        if not found.serves(model):
            hint = f"It has: {', '.join(found.models)}"
            raise TavError(f"channel {found.name} has no model {model!r}", hint=hint)
        if effort:
            _need_tier(found, model, effort)
        return Choice(found.name, model, effort or self._last_effort(model))

    def with_effort(self, choice: Choice) -> Choice:
        """The choice with the best declared tier, if it has no effort of its own."""
        if choice.effort or not self.channel.tiers(choice.model):
            return choice
        return choice._replace(effort=nearest_tier(self.channel, choice.model, self._fallback))

    def last_model(self) -> str | None:
        if self.default and self._default_first:
            return self.default.model
        return next(iter(self._chosen_models() + self.channel.models), None)

    def models(self) -> list[str]:
        """Those that the channel lists, and those of dsh's catalog that have been chosen."""
        return list(dict.fromkeys(self.channel.models + self._chosen_models()))

    def _chosen_models(self) -> list[str]:
        names = [self.memory.model(self.channel.name), self.default.model if self.default else None]
        return [name for name in names if name and self.channel.serves(name)]

    def _last_effort(self, model: str) -> str | None:
        selected = self.default.effort if self.default and self.default.model == model else None
        stored = self.memory.effort(self.channel.name, model)
        last = (selected or stored) if self._default_first else (stored or selected)
        return last and nearest_tier(self.channel, model, last)


def nearest_tier(found: Channel, model: str, effort: str) -> str | None:
    """`effort` if the model has it, else its best tier. None for a model without tiers."""
    ranked = (effort, "max", "high", found.own_effort, *reversed(LEVELS))
    return next((level for level in ranked if level and found.offers(model, level)), None)


def _any_channel(settings: Json, memory: Remembered) -> str:
    known = channels(settings)
    if not known:
        raise TavError("no model channel is configured", hint=ADD_HINT)
    return memory.provider if memory.provider in known else next(iter(known))


def _need_tier(found: Channel, model: str, effort: str) -> None:
    if not found.offers(model, effort):
        tiers = found.tiers(model)
        declare = f"Declare its tiers: tav prefs set {found.name} {model} --efforts low,high,max"
        hint = declare if tiers == {} else f"It has: {', '.join(tiers or LEVELS)}"
        raise TavError(f"model {model} of {found.name} has no effort {effort!r}", hint=hint)
