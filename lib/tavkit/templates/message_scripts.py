"""The work behind `messages`, for scenes that do have scripts."""

import html
import re
from collections.abc import Callable
from dataclasses import replace

from tavkit.base.errors import Finding
from tavkit.base.jsonio import Json
from tavkit.lore.history import Chat
from tavkit.scene import Scene
from tavkit.templates import stored, syntax
from tavkit.templates.entries import RENDER, Scripted, Source, Survey
from tavkit.templates.host import role_of
from tavkit.templates.messages import STATUS_BAR
from tavkit.templates.runner import DISPLAYING, GENERATING, SETTLING, Runner, running
from tavkit.templates.start import Variables

# A cover's fence or script may hold tags of its own, such as those of lodash's `_.template`.
_CODE = r"(?is)```.*?(?:```|\Z)|<script\b.*?(?:</script>|\Z)"
_NAMES = {"user": "the user's message", "assistant": "the reply"}


def render(scene: Scene, survey: Survey, text: str) -> str:
    with running(scene, GENERATING) as runner:
        Variables(runner, survey).start()
        return runner.finished([runner.render(runner.expand(Source("the text", text)))])[0]


def settle(scene: Scene, survey: Survey, role: str, text: str, greeting: bool, before: str) -> str:
    label = "the greeting" if greeting else _NAMES.get(role, "the message")
    message = {"is_user": role == "user", "is_system": role == "system", "mes": before + text}
    about, chat = _about(scene, message, len(scene.chat)), Chat(scene.chat)
    chat.put(len(chat), message)
    passage = [{"role": role, "depth": 0}]
    with running(scene, SETTLING, chat) as runner:
        variables = Variables(runner, survey)
        variables.start(text if greeting else "")
        [text] = runner.rewritten([text], passage, "message")
        source = Source(label, text)
        if greeting or _parses(scene, source):
            text = runner.render(source, about)
        [text] = runner.rewritten([text], passage, "message")
        runner.pull()
        variables.apply(before + text, after=len(before))
        if wanted := runner.host.activated:
            queued = [
                {"book": b, "slot": slot, "force": force} for (b, slot), force in wanted.items()
            ]
            stored.keep(scene, "queued", stored.kept(scene).get("queued", []) + queued)
    return text


def displayed(
    scene: Scene, survey: Survey, text: str, index: int, markdown: Callable[[str], str] | None
) -> str:
    scene, message = _as_of(scene, index)
    about, role = _about(scene, message, index), role_of(message)
    with running(scene, DISPLAYING) as runner:
        variables = Variables(runner, survey)
        variables.start(end=index + 1)
        if role == "assistant" and "stat_data" in variables.message and STATUS_BAR not in text:
            text += f"\n\n{STATUS_BAR}"
        if role == "assistant" and (entries := survey.doing(RENDER)):
            from tavkit.templates.books import firing

            sides = {"BEFORE": "", "AFTER": ""}
            for scripted in firing(scene, entries, text):
                sides[scripted.where] += _panel(runner, scripted, about, markdown)
            text = sides["BEFORE"] + text + sides["AFTER"]
        passage = {"role": role, "depth": max(0, len(scene.chat) - 1 - index)}
        return runner.finished(runner.rewritten([text], [passage], "display"))[0]


def completed(scene: Scene, survey: Survey, text: str, index: int, runs_tags: bool) -> str:
    """What display regex scripts made of a message, with their templates and variable macros."""
    scene, message = _as_of(scene, index)
    source = Source("the display scripts' output", re.sub(_CODE, _escaped, text))
    with running(scene, DISPLAYING) as runner:
        Variables(runner, survey).start(end=index + 1)
        if runs_tags and "<%" in re.sub(_CODE, "", text) and _parses(scene, source):
            text = runner.render(source, _about(scene, message, index))
        return runner.finished([text])[0]


def _escaped(found: re.Match[str]) -> str:
    return f"{syntax.ESCAPE}{found[0]}{syntax.END_ESCAPE}"


def _as_of(scene: Scene, index: int) -> tuple[Scene, Json]:
    """The scene with the variables of one of its messages, and that message."""
    if not 0 <= index < len(scene.chat):
        return scene, {}
    if index < len(scene.chat) - 1 and (then := stored.message_variables(scene, index)):
        scene = replace(scene, variables=scene.variables | {"message": then})
    return scene, scene.chat[index]


def _parses(scene: Scene, source: Source) -> bool:
    """A stray `<%` in what somebody said is no reason to lose it."""
    try:
        syntax.parse(source.text)
    except syntax.Unclosed as error:
        cause = f"{error.cause}, so no template in it was run"
        scene.report(Finding("template-syntax", cause, pointer=f"{source.label}: {error.place}"))
        return False
    return True


def _about(scene: Scene, message: Json, index: int) -> Json:
    speaker = scene.persona if message.get("is_user") else scene.card["data"]
    return {
        "message_id": index,
        "swipe_id": message.get("swipe_id") or 0,
        "name": message.get("name") or speaker["name"],
        "is_last": index >= len(scene.chat) - 1,
        "is_user": bool(message.get("is_user")),
        "is_system": bool(message.get("is_system")),
    }


def _panel(
    runner: Runner, scripted: Scripted, about: Json, markdown: Callable[[str], str] | None
) -> str:
    """A RENDER entry's output. Outside a frame it goes through Markdown with the message."""
    text, decorators = runner.entry(scripted, about), scripted.decorators
    if "@@iframe" not in decorators or not text.strip():
        return text
    if markdown and "@@message_formatting" in decorators:
        text = markdown(text)
    fence = "```"
    while fence in text:
        fence *= 2
    frame = f"\n\n{fence}html\n{text}\n{fence}\n\n"
    if title := html.escape(decorators["@@iframe"]):
        return f"\n\n<details><summary>{title}</summary>{frame}</details>\n\n"
    return frame
