"""A look at the whole installation. It changes nothing, and uses no network.

Each check says in a line how things stand, and reports what is wrong together with its mending.
"""

import os
import shlex
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from tavkit.base.errors import Finding, Report, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.config import EMBED_MODEL, EMBED_URL, TOKENIZER, Config
from tavkit.dsh.settings import PATCH
from tavkit.engines.tokens import tokenizer_for
from tavkit.prefs.channels import OFFICIAL_KEY, channel, channels
from tavkit.store.database import store_path
from tavkit.workflows import dream_journal
from tavkit.workflows.doctor_settings import effective, without_secrets
from tavkit.workflows.memory_status import check_store
from tavkit.workflows.mount import rows
from tavkit.workflows.mount.home import Home
from tavkit.workflows.prefs import Preferences, check_files
from tavkit.workflows.upkeep import LOCK

_EXTRAS = {
    "mcp": ("mcp",),
    "embed": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "tokenizers": ("tokenizers",),
}


def examine(config: Config) -> Iterator[Json]:
    """The settings, and then each check as {check, status, summary, findings}."""
    findings: list[Finding] = []
    try:
        config.stored  # noqa: B018 (It is read on first use.)
    except TavError as error:  # The parser's own words may quote a secret.
        message = "is not YAML of the form `name: value`. Mend it, or move it away"
        findings.append(Finding("bad-config", message, "error", error.place, error.file))
        config.stored = {}
    yield from effective(config, findings.append)
    exists = os.path.exists(config.file)
    yield _verdict("config", f"{config.file}{'' if exists else ' is not there'}", findings)
    bad = {finding.file for finding in findings if finding.code == "bad-setting"}
    for name, (check, fix) in _CHECKS.items():
        findings = []
        try:
            with naming():
                summary = check(config, findings.append)
        except TavError as error:
            summary = "could not be checked"
            if error.file in bad:  # It is told above, without its value.
                findings.append(Finding("unchecked", "needs a bad setting. Correct that first"))
            else:
                findings.append(error.finding())
        yield _verdict(name, summary, [_with_fix(finding, fix) for finding in findings])


def _store(config: Config, report: Report) -> str:
    home, path = config.home, store_path(config)
    nearest = next(place for place in (home, *home.parents) if os.path.exists(place))
    if not os.path.isdir(nearest) or not os.access(nearest, os.W_OK):
        message = "is no folder that can be written. Change its mode, or set TAV_HOME"
        report(Finding("read-only", message, "error", file=str(nearest)))
    elif os.path.exists(path) and home.stat().st_mode & 0o077 and path.stat().st_mode & 0o077:
        message = f"other users can read it. Run: chmod 700 {shlex.quote(str(home))}"
        report(Finding("not-private", message, file=str(path)))
    for finding in check_store(config):
        report(finding)
    if not os.path.exists(path):
        return "nothing is stored yet"
    return f"{path}, {os.path.getsize(path) / 1e6:.1f} MB"


def _logs(config: Config, report: Report) -> str:
    state = dream_journal.health(config, None)
    for found in state["findings"]:
        is_routine = found["code"] in ("no-logs", "torn-line")  # tav is of use without dsh.
        report(Finding(**found | ({"severity": "info"} if is_routine else {})))
    versions = ", ".join(f"{count} of {name}" for name, count in state["versions"].items())
    sessions = f"sessions: {versions}; {state['new_sessions']} new" if versions else "no sessions"
    return f"{sessions}; dreams: {state['dreams']}"


def _model(config: Config, report: Report) -> str:
    for finding in (findings := check_files(config)):
        report(finding)
    if any(finding.severity == "error" for finding in findings):
        return "dsh cannot use its settings"
    prefs = Preferences.read(config)
    if not channels(prefs.settings) and not prefs.key(OFFICIAL_KEY):
        message = "summaries, dreams and stories need one. Add it with `tav prefs add`"
        report(Finding("no-channel", message, "info"))
        return "no channel is declared"
    choice = prefs.choose()
    if (key_env := channel(prefs.settings, choice.provider).key_env) and not prefs.key(key_env):
        fix = f"Put {key_env} in {config.dsh_home / '.env'}, where cron finds it too"
        report(Finding("no-key", f"the key of {choice.provider} is not set. {fix}"))
    return f"the default is {choice.model} on {choice.provider}"


def _mounts(config: Config, report: Report) -> str:
    home = Home(config)
    parts = list(home.status())
    for part in parts:
        if part["problem"]:
            message = f"the {part['part']} part {part['problem']}. {part['fix']}"
            report(Finding("mount", message, file=part["path"]))
    if row := rows.clash(home.entries):
        message = (
            f"the row {row.get('id')} mounts tav by hand. Remove it, and run `tav dsh install`"
        )
        report(Finding("by-hand", message, "info", file=str(home.path / PATCH)))
    if mounted := [part["part"] for part in parts if part["mounted"]]:
        if "tools" in mounted and not find_spec("mcp"):
            report(Finding("extra", f"the tools need the extra mcp. {_install('mcp')}", "error"))
        if not os.path.exists(config.home / LOCK):
            message = "upkeep has never run. `tav dsh install` prints its line for cron"
            report(Finding("no-upkeep", message, "info"))
        return ", ".join(mounted)
    report(Finding("not-mounted", "dsh has no tools or recall. Run `tav dsh install`", "info"))
    return "nothing is mounted"


def _extras(config: Config, report: Report) -> str:
    present = [name for name, modules in _EXTRAS.items() if all(map(find_spec, modules))]
    tokenizer_for("", choice := config.get(TOKENIZER))
    needed = {
        "embed": config.get(EMBED_MODEL) and not config.get(EMBED_URL),
        "tokenizers": choice and os.path.exists(os.path.expanduser(choice)),
    }
    for name in _EXTRAS:
        if name not in present:
            why = ", and the settings need it" if needed.get(name) else ""
            message = f"{name} is not installed{why}. {_install(name)}"
            report(Finding("extra", message, "error" if why else "info"))
    return ", ".join(present) or "none is installed"


def _install(extra: str) -> str:
    return f"In tavkit's source folder, run: pip install '.[{extra}]'"


def _with_fix(finding: Finding, fix: str) -> Finding:
    """A message's second sentence is its mending. One that has none gets its check's."""
    if ". " in finding.message or finding.severity == "info":
        return finding
    return finding._replace(message=f"{finding.message}. {fix}")


def _verdict(name: str, summary: str, findings: list[Finding]) -> Json:
    severities = {finding.severity for finding in findings}
    return {
        "check": name,
        "status": next((level for level in ("error", "warning") if level in severities), "ok"),
        "summary": without_secrets(summary),
        "findings": [
            {key: without_secrets(text) for key, text in finding.to_json().items()}
            for finding in dict.fromkeys(findings)
        ],
    }


# Name: (the check, the mending of a finding that names none).
_CHECKS: dict[str, tuple[Callable[[Config, Report], str], str]] = {
    "store": (_store, "Check that it can be read and written"),
    "logs": (_logs, "The rest is still read. Restore the file from a backup, or move it away"),
    "model": (_model, "Correct the file; `tav prefs check` tries it again"),
    "mounts": (_mounts, "Correct the file, and run `tav dsh install`"),
    "extras": (_extras, "Correct the setting"),
}
