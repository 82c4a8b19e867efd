"""First values: [InitialVariables], MVU's [InitVar], and what a chat from a file has done since."""

from contextlib import closing

from tavkit.base.errors import TavError, ignore
from tavkit.base.jsonio import Json, copied
from tavkit.templates import stored
from tavkit.templates.entries import INITIAL, INITVAR, Scripted, Source, Survey, in_order
from tavkit.templates.messages import UPDATE_TAG
from tavkit.templates.mvu import initial, schema
from tavkit.templates.mvu.card_schema import CardSchema
from tavkit.templates.mvu.commands import commands
from tavkit.templates.mvu.update import update
from tavkit.templates.runner import PREPARING, Runner

_BOOK_ORDER = ("global", "character", "chat", "persona")


class Variables:
    """The variables of a runner's scene, as MVU and the entries with first values shape them."""

    def __init__(self, runner: Runner, survey: Survey) -> None:
        self.runner, self.scene, self.survey = runner, runner.scene, survey
        self.schema = CardSchema(runner)

    @property
    def message(self) -> Json:
        return self.scene.variables.get("message") or {}

    def start(self, greeting: str = "", *, end: int | None = None) -> None:
        """Load what has not been loaded. The chat counts up to `end`."""
        scene = self.scene
        self._load_initial()
        if scene.variables.get("message") is not None or "story" in scene.record:
            self._load_books(greeting)
            return
        # A chat from a file holds its variables on its messages, or only their commands.
        chat = scene.chat[:end]
        held = [(at, found) for at, one in enumerate(chat) if (found := stored.variables_of(one))]
        last, with_data = next((row for row in held[::-1] if "stat_data" in row[1]), (-1, {}))
        if held:
            scene.variables["message"] = copied(with_data | held[-1][1])
        if chat and not greeting:
            greeting = "" if chat[0].get("is_user") else chat[0].get("mes") or ""
        self._load_books(greeting)
        if "stat_data" in self.message:
            for message in chat[last + 1 :]:
                self.apply(message.get("mes") or "", quietly=True)

    def apply(self, text: str, *, after: int = 0, quietly: bool = False) -> None:
        """Carry out the MVU commands of a message, but for those that end by offset `after`."""
        # Older chats hold MVU's data among the chat's variables.
        scopes = filter(None, map(self.scene.variables.get, ("message", "local", "initial")))
        data = next((scope["stat_data"] for scope in scopes if "stat_data" in scope), None)
        found = [command for command in commands(text) if command.end > after]
        if data is None and found and UPDATE_TAG in text.lower():
            data = self.schema.completed({})  # A card without first values starts from none.
        if not isinstance(data, dict):
            return
        if found and "stat_data" not in self.message:
            self.scene.variables["message"] = self.message | {"stat_data": copied(data)}
        if found or self.message.get("delta_data"):
            report = ignore if quietly else self.scene.report
            update(self.message, found, report, self.schema.validate if found else None)

    def _load_initial(self) -> None:
        entries = self.survey.doing(INITIAL)
        # Cards for other front ends leave theirs enabled.
        entries = entries or [one for one in self.survey.entries if one.job == INITIAL]
        started = stored.kept(self.scene).get("started", [])
        for scripted in in_order(entries):
            if scripted.entry.id not in started:
                # It has a runner of its own, since preloaded entries may read its values.
                with closing(Runner(self.scene, PREPARING)) as runner:
                    text = runner.entry(scripted)
                    runner.pull()
                values = _values(scripted.source._replace(text=text))
                schema.merged(self.scene.variables.setdefault("initial", {}), values)
                stored.keep(self.scene, "started", started := [*started, scripted.entry.id])

    def _load_books(self, greeting: str) -> None:
        books: dict[str, list[Scripted]] = {}
        entries = self.survey.doing(INITVAR)
        for scripted in sorted(entries, key=lambda one: _BOOK_ORDER.index(one.entry.scope)):
            books.setdefault(scripted.book, []).append(scripted)
        message, had_data = dict(self.message), "stat_data" in self.message
        if not had_data and initial.wrapped(greeting) is not None:
            own = (name for scope, name, _ in self.scene.books if scope == "character")
            values = _values(self.runner.expand(Source("the greeting's <initvar>", greeting)))
            initial.load(message, next(own, "greeting"), values)
        for name in [name for name in books if name not in initial.loaded(message)]:
            values = {}
            for scripted in books[name]:
                schema.merged(values, _values(self.runner.expand(scripted.source)))
            initial.load(message, name, values)
        if message != self.message:
            message["stat_data"] = self.schema.completed(message["stat_data"])
            message["display_data"] = copied(message["stat_data"])
            self.scene.variables["message"] = message


def _values(source: Source) -> Json:
    try:
        return initial.values(source.text)
    except TavError as error:
        error.place = ": ".join(filter(None, (source.label, error.place)))
        raise
