"""Which channel, model and effort are meant: what was asked, else what was last chosen."""

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.prefs.channels import (
    ADD_HINT,
    DEFAULT,
    LEVELS,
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
    section = mapping(settings, DEFAULT)
    provider, model = text(section, "provider"), text(section, "model")
    return Choice(provider, model, text(section, "reasoningEffort")) if provider and model else None


def choose(
    settings: Json,
    memory: Remembered,
    provider: str | None = None,
    model: str | None = None,
    effort: str | None = None,
) -> Choice:
    """Fill in what was not asked. The effort stays None if none was ever chosen.

    A named channel gives what is remembered for it; with none named, dsh's default comes first.
    """
    default = default_choice(settings)
    found = channel(settings, provider or (default.provider if default else _any(settings, memory)))
    on_default = default if default and default.provider == found.name else None

    if not provider and default:
        model = model or default.model
    if model is None:
        known = [memory.model(found.name), on_default.model if on_default else None]
        model = next((name for name in known + found.models if name and found.serves(name)), None)
        if model is None:
            raise TavError(f"channel {found.name} lists no model", hint="Name one")
    elif not found.serves(model):
        hint = f"It has: {', '.join(found.models)}"
        raise TavError(f"channel {found.name} has no model {model!r}", hint=hint)

    if effort is not None:
        _need_tier(found, model, effort)
        return Choice(found.name, model, effort)
    selected = on_default.effort if on_default and on_default.model == model else None
    stored = memory.effort(found.name, model)
    chosen = (stored or selected) if provider else (selected or stored)
    return Choice(found.name, model, chosen and nearest_tier(found, model, chosen))


def with_effort(settings: Json, choice: Choice) -> Choice:
    """The choice with the best declared tier, if it has no effort of its own."""
    found = channel(settings, choice.provider)
    if choice.effort or not found.tiers(choice.model):
        return choice
    fallback = text(mapping(settings, PLUGIN), "defaultFallbackEffort") or "max"
    return choice._replace(effort=nearest_tier(found, choice.model, fallback))


def nearest_tier(found: Channel, model: str, effort: str) -> str | None:
    """`effort` if the model has it, else its best tier. None for a model without tiers."""
    ranked = (effort, "max", "high", found.own_effort, *reversed(LEVELS))
    return next((level for level in ranked if level and found.offers(model, level)), None)


def _any(settings: Json, memory: Remembered) -> str:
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
