"""Newer cards give MVU a Zod schema from a script, with `registerMvuSchema`.

That script alone is run, in the sandbox, and its imports come from our own libraries.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tavkit.base.errors import Finding
from tavkit.base.jsonio import Json
from tavkit.macros.card import dig
from tavkit.templates.entries import Source
from tavkit.templates.mvu.update import Refused, Validate
from tavkit.templates.runner import Runner


class CardSchema:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._report = runner, runner.scene.report

    @cached_property
    def validate(self) -> Validate | None:
        """None for a card that has no such script."""
        extensions = self._runner.scene.card["data"].get("extensions")
        helper = dig(extensions, "tavern_helper")
        if isinstance(helper, list):  # One version saved its settings as pairs.
            helper = {
                str(pair[0]): pair[1] for pair in helper if isinstance(pair, list) and pair[1:]
            }
        scripts = [*_scripts([dig(helper, "scripts"), dig(extensions, "TavernHelper_scripts")])]
        for script in scripts:
            if not (fault := self._runner.script("registerSchema", script)):
                return self._parsed
            message = f"its schema is not used, so any update is taken: {fault}"
            self._report(Finding("mvu-schema", message, pointer=script.label))
        return (lambda data: data) if scripts else None

    def completed(self, data: Json) -> Json:
        """First values with the schema's defaults."""
        try:
            return self.validate(data) if self.validate else data
        except Refused as error:
            self._report(Finding("mvu-schema", f"the first values do not fit: {error.cause}"))
            return data

    def _parsed(self, data: Json) -> Json:
        result = self._runner.call("parseData", data)
        if not isinstance(result, dict):
            raise Refused(str(result))
        return result


def _scripts(tree: Any) -> Iterator[Source]:
    """Scripts sit in lists and folders, and older ones under `value`."""
    if isinstance(tree, list):
        for item in tree:
            yield from _scripts(item)
    elif isinstance(tree, dict) and tree.get("enabled") is not False:
        if isinstance(text := tree.get("content"), str) and "registerMvuSchema" in text:
            yield Source(f'script "{tree.get("name") or ""}"', text)
        yield from _scripts([tree.get("scripts"), tree.get("value")])
