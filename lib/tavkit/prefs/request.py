"""The body of a chat request. Effort is spelled as dsh spells it for the same channel."""

from collections.abc import Callable, Sequence
from typing import Any

from tavkit.base.jsonio import Json
from tavkit.prefs.channels import Channel, mapping

# What dsh assumes from a part of the base URL, unless `compat` says otherwise.
_VENDORS: dict[str, Json] = {
    "deepseek.com": {"thinkingFormat": "deepseek"},
    "openrouter.ai": {"thinkingFormat": "openrouter"},
    "api.z.ai": {"thinkingFormat": "zai", "supportsReasoningEffort": False},
    "open.bigmodel.cn": {"thinkingFormat": "zai", "supportsReasoningEffort": False},
    "api.together.": {"thinkingFormat": "together", "supportsReasoningEffort": False},
    "api.ant-ling.com": {"thinkingFormat": "ant-ling"},
    "api.moonshot.": {"supportsReasoningEffort": False},
    "api.x.ai": {"supportsReasoningEffort": False},
    "integrate.api.nvidia.com": {"supportsReasoningEffort": False},
    "gateway.ai.cloudflare.com": {"supportsReasoningEffort": False},
    "api.openai.com": {"maxTokensField": "max_completion_tokens"},
}


class _Thinking:
    """A selected effort, in the forms that the formats below are made of."""

    def __init__(self, tiers: Json, effort: str | None, compat: Json) -> None:
        self.compat = compat
        self.on = effort not in (None, "off")
        self.word = tiers.get(effort or "off")
        self.speaks = self.on or "off" in tiers  # A model without `off` cannot be switched off.
        sends = self.word and compat.get("supportsReasoningEffort") is not False
        self.effort = {"reasoning_effort": self.word} if sends else {}
        self.effort_if_on = self.effort if self.on else {}
        self.switch = {"type": "enabled" if self.on else "disabled"}

    def template(self, field: str, setting: str) -> Json:
        """Chat template variables: constants, and `{$var: ...}` for the state of thinking."""
        variables = {"thinking.enabled": self.on, "thinking.effort": self.word}
        values = {}
        for name, value in mapping(self.compat, setting).items():
            if not isinstance(value, dict):
                values[name] = value
            elif (self.on or not value.get("omitWhenOff")) and (
                known := variables.get(value["$var"])
            ) is not None:
                values[name] = known
        return {field: values} if values else {}


THINKING_FORMATS: dict[str, Callable[[_Thinking], Json]] = {
    "openai": lambda t: t.effort,
    "deepseek": lambda t: {"thinking": t.switch, **t.effort_if_on} if t.speaks else {},
    "openrouter": lambda t: {"reasoning": {"effort": t.word or "none"}} if t.speaks else {},
    "together": lambda t: {"reasoning": {"enabled": t.on}, **t.effort_if_on},
    "baseten": lambda t: t.template("chat_template_args", "chatTemplateArgs") | t.effort,
    "zai": lambda t: {
        "thinking": t.switch | ({"clear_thinking": False} if t.on else {}),
        **t.effort_if_on,
    },
    "qwen": lambda t: {"enable_thinking": t.on, **t.effort_if_on},
    "chat-template": lambda t: t.template("chat_template_kwargs", "chatTemplateKwargs"),
    "qwen-chat-template": lambda t: {
        "chat_template_kwargs": {"enable_thinking": t.on, "preserve_thinking": True}
    },
    "string-thinking": lambda t: {"thinking": t.word or "none"} if t.speaks else {},
    "ant-ling": lambda t: {"reasoning": {"effort": t.word}} if t.on else {},
}


def compat_of(channel: Channel, model: str) -> Json:
    """A model's `compat` switches, over those that its vendor implies."""
    url = "deepseek.com" if channel.is_official else (channel.base_url or "").lower()
    implied = next((switches for part, switches in _VENDORS.items() if part in url), {})
    return {"thinkingFormat": "openai"} | implied | channel.compat(model)


def effort_fields(channel: Channel, model: str, effort: str | None) -> Json:
    if effort is None and channel.own_effort and channel.offers(model, channel.own_effort):
        effort = channel.own_effort
    if effort is None and channel.is_official:  # Unless told, DeepSeek's server decides.
        switch = channel.config.get("thinking")
        return {"thinking": {"type": switch}} if switch else {}
    tiers = channel.tiers(model)
    if tiers is None and effort:
        tiers = {effort: None if effort == "off" else effort}
    compat = compat_of(channel, model)
    spell = THINKING_FORMATS[compat["thinkingFormat"]]
    return spell(_Thinking(tiers, effort, compat)) if tiers else {}


def chat_body(
    channel: Channel,
    model: str,
    effort: str | None,
    messages: Sequence[Json],
    tools: Sequence[Json],
    params: Json,
) -> Json:
    """`params` may add any field, but the model, messages and streaming are not theirs to set."""
    compat = compat_of(channel, model)
    fields: dict[str, Any] = effort_fields(channel, model, effort) | params
    if compat.get("supportsUsageInStreaming") is not False:
        fields["stream_options"] = {"include_usage": True}
    if "max_completion_tokens" not in fields:
        most = fields.pop("max_tokens", None) or channel.size(model, "maxTokens")
        fields[compat.get("maxTokensField", "max_tokens")] = most
    fields |= {"tools": list(tools)} if tools else {}
    fields |= {"model": model, "messages": list(messages), "stream": True}
    return {name: value for name, value in fields.items() if value is not None}
