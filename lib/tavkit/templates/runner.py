"""The templates of one prompt or one message, run in one sandbox that opens on first need."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tavkit.base import limits, shapes
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.base.protocols import Sandbox
from tavkit.base.times import to_millis
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.templates import compiler, macros, preload, stored, syntax
from tavkit.templates.entries import Scripted, Source
from tavkit.templates.exchange import Exchange
from tavkit.templates.host import Host
from tavkit.templates.places import Template

# The kinds of run, as `runType` names them.
PREPARING, GENERATING = "preparation", "generate"
SETTLING, DISPLAYING = "render_permanent", "render"
OUTLET = "{{outletPromptsInjected:"

PROGRAMS = [
    f"templates/js/{name}.js"
    for name in (
        *("core", "page", "variables", "keeping", "injections"),
        *("regexes", "lore", "chat", "helper", "mvu", "turn"),
    )
]


class Runner:
    """Use it in `running`. Templates see `kind` as `runType`, and `chat` as the scene's."""

    def __init__(self, scene: Scene, kind: str, chat: Sequence[Json] | None = None) -> None:
        self.scene, self.kind = scene, kind
        self.seed: int | None = None
        self.macros, self.host = Macros(scene), Host(scene, scene.chat if chat is None else chat)
        self.macros.quoted = syntax.inert
        self.host.questions["compile"] = (self._inner, [str, str, int, (dict, type(None))])
        self._filled = macros.VariableMacros(scene).filled
        self._sandbox: Sandbox | None = None
        self._templates: list[Template] = []
        self._exchange = Exchange(scene)
        self._begun = self._prepared = False
        self._dry: Macros | None = None  # While preloading, macros write to a copy.

    def expand(self, source: Source) -> Source:
        """A text with its macros run."""
        if self._sandbox and self.macros.usage(source.text):
            self.pull()
        return source._replace(text=self.macros.expand(source.text, label=source.label))

    def render(self, source: Source, data: Json | None = None) -> str:
        """The output of a text whose macros have run."""
        return self.run(Template([source]), data) if "<%" in source.text else source.text

    def entry(self, scripted: Scripted, data: Json | None = None) -> str:
        """The output of an entry, or nothing if its `@@if` is false."""
        data = {"world_info": scripted.entry.data | {"world": scripted.book}} | (data or {})
        holds = self.holds(scripted, data)
        return self.render(self.expand(scripted.source), data) if holds else ""

    def holds(self, scripted: Scripted, data: Json | None = None) -> bool:
        test = scripted.condition
        return test is None or self.render(self.expand(test), data) == "true"

    def run(self, template: Template, data: Json | None = None) -> str:
        self._opened()  # Its process starts while the template is compiled.
        code = self._compiled(template)
        self.prepare()
        try:
            return str(self.call("render", code, data or {}))
        except TavError as error:
            # A brace that one entry leaves open is only missed at the end of the message.
            if error.cause.startswith("SyntaxError") and "redefinition" not in error.cause:
                from tavkit.templates.lint import syntax_errors

                for _, own in syntax_errors(self.scene.js, template.sources()):
                    raise own from None
            raise

    def script(self, function: str, source: Source) -> Any:
        """Hand plain JavaScript to one of our programs, with a number that errors are named by."""
        self._templates.append(Template([source]))
        return self.call(function, {"number": len(self._templates), "source": source.text})

    def prepare(self) -> None:
        """Bring back what earlier turns defined. Only the first call does anything."""
        if self._prepared:
            return
        self._prepared = True
        kept, scene = stored.kept(self.scene), self.scene
        self._dry = Macros(stored.trial(scene))
        codes = []
        for source in preload.sources(scene) if self.kind != PREPARING else ():
            try:
                text = self._dry.expand(source.text)
                codes.append(self._compiled(Template([source._replace(text=text)])))
            except TavError:  # It is reported if the text is ever sent.
                continue
        self.call("prepare", codes, kept)
        self._dry = None
        stored.keep(scene, "preloaded", bool(codes) or kept.get("preloaded"))

    def rewritten(self, texts: list[str], passages: list[Json], stage: str) -> list[str]:
        """Texts after the activated regexes that have not yet run at this stage."""
        if not (self._sandbox or stored.kept(self.scene).get("regexes")):
            return texts
        self.prepare()
        if not self.call("hasRegexes", stage):
            return texts
        return self._texts(self.call("rewrite", texts, passages, stage), len(texts))

    def finished(self, texts: list[str]) -> list[str]:
        """Fill in what waits until all templates have run: injections, then variable macros."""
        if waiting := [at for at, text in enumerate(texts) if OUTLET in text]:
            self.prepare()
            done = self._texts(
                self.call("fillOutlets", [texts[at] for at in waiting]), len(waiting)
            )
            filled = dict(zip(waiting, done, strict=True))
            texts = [filled.get(at, text) for at, text in enumerate(texts)]
        if any(macros.SIGN in text for text in texts):
            self.pull()
        return list(map(self._filled, texts))

    def call(self, function: str, *arguments: Any) -> Any:
        sandbox = self._opened()
        if not self._begun:
            self._begun = True
            sandbox.call("begin", self._beginning())
        if changes := self._exchange.news():
            sandbox.call("receive", changes)
        return sandbox.call(function, *arguments)

    def pull(self) -> None:
        """Bring what templates have written into the scene."""
        if self._sandbox:
            self._exchange.take(self.call("changes"))

    def save(self) -> None:
        """Bring over what outlasts this run, too."""
        self.pull()
        if self._sandbox and self._prepared:
            kept = self.call("kept")
            shapes.check(kept, dict)
            for name, value in kept.items():
                stored.keep(self.scene, name, value)
            stored.kept(self.scene)  # Checks the last part too.
        stored.check_limits(self.scene)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    def _opened(self) -> Sandbox:
        self._sandbox = self._sandbox or self.scene.js.sandbox(PROGRAMS, self.host, self._place)
        return self._sandbox

    def _beginning(self) -> Json:
        scene = self.scene
        if self.seed is None and scene.seed is None:
            self.seed = scene.random.getrandbits(32)
        elif self.seed is None:  # Each floor of a story rolls other dice.
            self.seed = zlib.crc32(f"{scene.seed} {len(scene.chat)} {self.kind}".encode())
        return {
            "constants": self.host.constants() | {"runType": self.kind},
            "now": to_millis(scene.now),
            "seed": self.seed,
            "outputLimit": limits.TEMPLATE_OUTPUT_BYTES,
            "variablesLimit": limits.VARIABLES_BYTES,
            "lines": compiler.LINES,
        }

    def _compiled(self, template: Template) -> Json:
        pieces = list(template.pieces())
        if any(macros.SIGN in part.text for part in template.parts):
            pieces = [
                p if p.kind == syntax.TEXT else p._replace(text=self._filled(p.text))
                for p in pieces
            ]
        self._templates.append(template)
        number = len(self._templates)
        return {"number": number, "source": compiler.compiled(pieces, number)}

    def _inner(self, text: str, label: str, line: int, changes: Json | None) -> Json:
        """A text that a template wants run, such as an entry for `getwi`."""
        self._exchange.take(changes or {})
        text = (self._dry or self.macros).expand(text, label=label)
        code = self._compiled(Template([Source(label, text, line)])) if "<%" in text else None
        return {"code": code, "text": None if code else text, "changes": self._exchange.news()}

    def _place(self, position: int) -> str:
        number, line = divmod(position, compiler.LINES)
        if 0 < number <= len(self._templates):
            return self._templates[number - 1].place(line)
        if self._dry:
            return f"/variables/{stored.KEPT}"
        return self._templates[-1].parts[0].label if self._templates else "templates"

    @staticmethod
    def _texts(texts: Any, count: int) -> list[str]:
        shapes.check(texts, [str])
        if len(texts) != count:
            raise TavError("a template has broken the built-ins that its sandbox needs")
        return list(texts)


@contextmanager
def running(scene: Scene, kind: str, chat: Sequence[Json] | None = None) -> Iterator[Runner]:
    """A runner whose writes reach the scene if all goes well, and otherwise do not."""
    runner = Runner(scene, kind, chat)
    stored.kept(scene)
    with stored.all_or_nothing(scene):
        try:
            yield runner
            runner.save()
        finally:
            runner.close()
