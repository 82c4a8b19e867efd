"""The settings in force and their origins, fit to be shown to a stranger."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.config import SETTINGS, Config, Setting
from tavkit.masking import mask
from tavkit.prefs.channels import is_key_name
from tavkit.workflows.mount.rows import TICKET_VARIABLE

_HIDDEN = "[masked]"
_OTHER_VARIABLES = ("TAV_HOME", TICKET_VARIABLE)


def effective(config: Config, report: Report) -> Iterator[Json]:
    """{setting, value, origin} for each. A value that cannot be read is reported and not shown."""
    origin = next((f"${n}" for n in ("TAV_HOME", "XDG_DATA_HOME") if config.env.get(n)), "default")
    yield {"setting": "home", "value": str(config.home), "origin": origin}
    names = [setting.name for setting in SETTINGS]
    for setting in SETTINGS:
        try:
            value, origin = config.lookup(setting)
        except TavError as error:
            demand = error.cause.partition(", not ")[0]
            fix = f"Correct it, or remove it for the default, {setting.default!r}"
            report(Finding("bad-setting", f"{demand}. {fix}", "error", file=error.file))
        else:
            yield {"setting": setting.name, "value": _shown(setting, value), "origin": origin}
    _report_unknown(map(str, config.stored), names, str(config.file), report)
    variables = [*_OTHER_VARIABLES, *(f"TAV_{name.upper()}" for name in names)]
    given = (name for name in sorted(config.env) if name.startswith("TAV_"))
    _report_unknown(given, variables, "the environment", report)


def _report_unknown(given: Iterable[str], known: list[str], file: str, report: Report) -> None:
    for name in given:
        if name not in known:
            near = get_close_matches(name, known, 1, 0.7)
            fix = f"Did you mean {near[0]}?" if near else "Remove it"
            report(Finding("unknown-setting", f"{name} is no setting. {fix}", file=file))


def _shown(setting: Setting[Any], value: Any) -> Any:
    if not isinstance(value, str) or not value:
        return value
    if setting.name.endswith("_key_env") and not is_key_name(value):
        return _HIDDEN  # It may be the key itself.
    return without_secrets(value)


def without_secrets(text: str) -> str:
    """Masked whatever the `mask` setting says, and with no URL's login or query."""
    text = re.sub(r"(?<=://)[^\s/]*@", f"{_HIDDEN}@", text)
    return mask(re.sub(r"(://[^\s?#]*[?#])\S+", rf"\1{_HIDDEN}", text))
