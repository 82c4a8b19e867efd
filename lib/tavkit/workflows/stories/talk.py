"""One generation: recall, prompt, and a bounded number of tool steps. Nothing is stored here.

The tools write to a draft layer, which no head sees until it is pinned to the reply.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from tavkit.base import jsonio
from tavkit.base.errors import Finding, TavError
from tavkit.base.jsonio import Json
from tavkit.config import TOOL_STEPS
from tavkit.model.errors import ModelError
from tavkit.store import story as stories
from tavkit.store.database import transaction
from tavkit.store.story import View
from tavkit.story.floors import Floor
from tavkit.workflows.stories import memories
from tavkit.workflows.stories.session import Model, Session
from tavkit.workflows.stories.stage import Pins, Stage

if TYPE_CHECKING:
    from tavkit.model.reply import Reply
    from tavkit.prompt.build import Prompt


_MORE_ROOM = "Make room with `tav story set --context N`"
_CUT_OFF = "Allow more with `tav story set --max-tokens N`, or keep such a reply with --allow-cut"
_NO_TOOLS = "For a model that takes no tools, use `tav story set --tool-steps 0`"

Listener = Callable[[str], None]


class Voice(NamedTuple):
    """How one call talks to the model. The names come before those of the story's setup."""

    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    allow_cut: bool = False
    on_text: Listener | None = None
    on_reasoning: Listener | None = None
    on_tool: Listener | None = None  # Hears the name of each tool that is called.


class Answer(NamedTuple):
    text: str
    extra: Json  # For the message: the model, its reasoning, usage and tool calls.
    requests: list[Json]
    timers: Json


class Draft(Session):
    """The story as a turn's tools have it: the turn's own view, and one layer for all writes."""

    def __init__(self, stage: Stage) -> None:
        real = stage.session
        super().__init__(real.db, real.config, real.report, real.id, clock=stage.now)
        self._view, self.layers = stage.view, list[int]()

    def view(self, at: int | None = None) -> View:
        return self._view._replace(layers=self._view.layers + self.layers)

    @contextmanager
    def writing(self) -> Iterator[tuple[View, int]]:
        if not self.layers:
            with transaction(self.db):
                layer = stories.new_layer(self.db)
                stories.set_draft(self.db, self.id, layer)
            self.layers = [layer]
        with transaction(self.db):
            yield self.view(), self.layers[0]


class Talk:
    """A stage, and the model that speaks on it."""

    def __init__(
        self,
        session: Session,
        parent: Floor | None,
        voice: Voice,
        carried: Callable[[], Pins] = tuple,
    ) -> None:
        self.session, self.voice = session, voice
        self.client = client = session.client(voice.provider, voice.model, voice.effort)
        self.stage = Stage(session, parent, carried, Model(client.model, client.context_window))

    @contextmanager
    def drafting(self) -> Iterator[Draft]:
        """Wrap a turn up to its commit, under the story's lock. What is not committed goes."""
        self._discard()  # The draft of a turn that was killed.
        try:
            yield Draft(self.stage)
        finally:
            with suppress(TavError):  # It is out of sight anyway, and the next turn tries again.
                self._discard()

    def ask(self, kind: str, draft: Draft | None = None) -> Answer:
        """Generate on the stage's scene. Without a draft, the model is offered no tools."""
        from tavkit.workflows.tools import registry
        from tavkit.workflows.tools.tool import Caller

        session, prompt = self.session, self._prompt(kind)
        own = self.stage.story.setup.get("turn", {}).get("tool_steps")
        steps = max(session.config.get(TOOL_STEPS, own), 0) if draft else 0
        caller = Caller(session.config, session.report, self.stage.now, story=draft)
        tools = [tool.to_openai() for tool in registry.TURN_TOOLS] if steps else []
        messages, requests, replies = list(prompt.messages), list[Json](), []
        params = {key: value for key, value in prompt.params.items() if key != "n"}
        for step in range(steps + 1):
            last = {"tool_choice": "none"} if tools and step == steps else {}
            requests.append(self.client.body(list(messages), tools=tools, params=params | last))
            replies.append(reply := self._send(messages, tools, params | last))
            if not reply.tool_calls or step == steps:
                break
            messages.append(reply.message())
            for call in reply.tool_calls:
                if self.voice.on_tool:
                    self.voice.on_tool(call["name"])
                done = registry.answer(call["name"], call["arguments"], caller, registry.TURN_TOOLS)
                content = jsonio.dumps(done).decode()
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
        return Answer(self._text(replies), self._extra(replies), requests, prompt.timers)

    def _prompt(self, kind: str) -> "Prompt":
        from tavkit.prompt.build import build_prompt

        scene = self.stage.scene
        scene.type = kind
        scene.memories = memories.recalled(self.session, self.stage.view, scene)
        return build_prompt(replace(scene, report=self._needing_room))

    def _needing_room(self, finding: Finding) -> None:
        """A preview only warns of a prompt that has no room. A turn is not worth sending then."""
        if finding.code in ("context-overflow", "no-history"):
            raise TavError(finding.message.partition(". ")[0], hint=_MORE_ROOM)
        self.session.report(finding)

    def _send(self, messages: list[Json], tools: list[Json], params: Json) -> "Reply":
        voice = self.voice
        try:
            return self.client.send(
                messages,
                tools=tools,
                params=params,
                on_text=voice.on_text,
                on_reasoning=voice.on_reasoning,
                allow_cut=voice.allow_cut,
            )
        except ModelError as error:
            if error.code == "CUT_OFF":
                error.hint = _CUT_OFF
            elif error.code == "INVALID_REQUEST" and tools and "tool" in error.cause.lower():
                error.hint = _NO_TOOLS
            raise

    def _text(self, replies: list["Reply"]) -> str:
        """What the model wrote beside its tool calls is part of the reply."""
        texts = [reply.text for reply in replies if reply.text.strip()]
        if replies[-1].tool_calls and not texts:
            hint = "Try again, or change the number with `tav story set --tool-steps N`"
            cause = f"the model still called tools after {len(replies) - 1} steps"
            raise TavError(cause, hint=hint)
        if replies[-1].tool_calls:
            message = "the model's last tool calls were past the limit of steps, and were not run"
            self.session.report(Finding("tool-steps", message))
        return "\n\n".join(texts)

    def _extra(self, replies: list["Reply"]) -> Json:
        usage: Json = {}
        for reply in replies:
            usage |= {key: usage.get(key, 0) + count for key, count in (reply.usage or {}).items()}
        extra = {
            "provider": self.client.provider,
            "model": self.client.model,
            "finish_reason": replies[-1].finish_reason,
            "usage": usage,
            "reasoning": "\n\n".join(reply.reasoning for reply in replies if reply.reasoning),
            "tools": [call["name"] for reply in replies[:-1] for call in reply.tool_calls],
        }
        return {key: value for key, value in extra.items() if value}

    def _discard(self) -> None:
        session = self.session
        if layer := session.story.draft:
            with transaction(session.db):
                memories.drop(session, {layer})
                stories.set_draft(session.db, session.id, None)
