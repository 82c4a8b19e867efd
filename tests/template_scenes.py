"""Small scenes for the template tests."""

from prompt_scenes import books, build, card, chat, preset, scene, texts
from tavkit.templates import messages

NOW = "2026-03-01T12:00:00Z"
PLAIN = {
    "preset": preset("worldInfoBefore", "chatHistory"),
    "card": card(description=""),
    "chat": chat(2),
}
CHAT = ["Message 0.", "Message 1."]


def render(text, **fields):
    return messages.render(scene(now=NOW, **fields), text)


def after(text, **variables):
    """The output of a template and the variables that it leaves, without the empty scopes."""
    made = scene(variables=variables)
    output = messages.render(made, text)
    return output, {scope: held for scope, held in made.variables.items() if held}


def special(title, content, **fields):
    """An entry that ST-Prompt-Template runs, which it does only while that is disabled."""
    return {"comment": title, "content": content, "disable": True, **fields}


def mvu(values, reply, **fields):
    """The message variables after one reply, and the warnings."""
    findings = []
    made = scene(findings.append, books=books(special("[InitVar]", values)), **fields)
    messages.settle(made, "assistant", reply)
    return made.variables["message"], [finding.message for finding in findings]


def built(*entries, **fields):
    return build(**PLAIN | {"books": books(*entries)} | fields)


def sent(*entries, **fields):
    return texts(built(*entries, **fields))


def text(content, **fields):
    return {"content": content, **fields}
