"""A text is steady if it cannot change between turns. That is read from it, not seen by running it.

A variable is steady from where a steady text sets it until an unsteady one writes to it, so texts
must be judged in the order in which their macros run.
"""

from tavkit.macros.engine import Macros

# A text with one of these is not final until the templates have run.
_TEMPLATE_SIGNS = ("<%", "_variable::", "{{outletPromptsInjected:")


def has_templates(text: str) -> bool:
    return any(sign in text for sign in _TEMPLATE_SIGNS)


class Steadiness:
    """Unless `judging`, every text passes: SillyTavern's layout keeps nothing apart."""

    def __init__(self, macros: Macros, *, judging: bool) -> None:
        self._macros, self._judging = macros, judging
        self._settled: set[tuple[str, str]] = set()

    def judge(self, text: str, always_sent: bool = True) -> bool:
        if not self._judging:
            return True
        usage = self._macros.usage(text)
        steady = always_sent and not usage.varies and usage.read <= self._settled
        if steady:
            self._settled |= usage.written
        else:
            self._settled -= usage.written
        return steady and not has_templates(text)
