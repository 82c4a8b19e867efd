"""Install and uninstall. dsh can start after every step, and a second run finishes a first."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from tavkit import files
from tavkit.base.errors import Finding, Report, TavError, naming, needing_extra
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.dsh import documents
from tavkit.dsh.lock import dsh_lock
from tavkit.dsh.settings import PATCH
from tavkit.masking import mask
from tavkit.prefs import splice
from tavkit.workflows.mount import rows
from tavkit.workflows.mount.home import FILES, SKILL, Home, digest, shipped

_FOLDERS = (os.path.dirname(SKILL), "skills", ".")  # Innermost first.


def install(
    config: Config,
    report: Report,
    command: str,
    scope: dict[str, str | None],
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Json:
    """Mount every part: {changes, cron}, and on a dry run `diff`.

    `command` is the path of `tav`. `scope` may name a user, agent, workspace and story.
    """
    with needing_extra("mcp"):
        if not find_spec("mcp"):
            raise ModuleNotFoundError(name="mcp")
    is_new = not os.path.isdir(config.dsh_home)
    if not dry_run:
        files.make_private_folder(config.dsh_home)
    with _opened(config, dry_run) as home:
        _refuse_clashes(home)
        due = [name for name in FILES if _is_due(home, name, force, report)]
        options = _options(scope, "user", "agent", "workspace"), _options(scope, "story")
        rows.put(home.entries, rows.wanted(command, str(config.home), *options))
        home.patch.value = home.entries
        home.receipt.value = _receipt(home, is_new)
        changed = [*due, *[PATCH] * (home.patch.new_text() != home.patch.text)]
        changes = [_change(home, name) for name in changed]
        if not dry_run:
            documents.save([home.receipt])
            for name in due:
                files.make_private_folder((home.path / name).parent)
                files.write_bytes(home.path / name, shipped(name), replace=True)
            documents.save([home.patch])
        cron = _cron_line(config, command, _options(scope, "user", "agent"))
        return _outcome(home, changes, dry_run) | {"cron": cron}


def uninstall(config: Config, report: Report, *, dry_run: bool = False) -> Json:
    """Take out what `install` put in, and nothing else: {changes}, and on a dry run `diff`."""
    with _opened(config, dry_run) as home:
        doomed = [PATCH] * _unpatch(home)
        edited = not doomed and home.patch.new_text() != home.patch.text
        for name in FILES:
            if (state := home.state_of(name)) in ("current", "old"):
                doomed.append(name)
            elif state == "edited" and home.noted:
                report(Finding("edited", "was edited, and stays", file=str(home.path / name)))
        changes = [_change(home, PATCH)] * edited + [_change(home, n, "removed") for n in doomed]
        if not dry_run:
            documents.save([home.patch] * edited)
            for path in (*(home.path / name for name in doomed), home.receipt.path):
                with naming(path):
                    path.unlink(missing_ok=True)
    for name in () if dry_run else _FOLDERS:
        if name in home.noted.get("made", ()):
            with suppress(OSError):  # It is in use by now.
                os.rmdir(home.path / name)
    return _outcome(home, changes, dry_run)


@contextmanager
def _opened(config: Config, dry_run: bool) -> Iterator[Home]:
    if dry_run or not os.path.isdir(config.dsh_home):
        yield Home(config)
    else:
        with dsh_lock(config.dsh_home / PATCH):
            yield Home(config)


def _refuse_clashes(home: Home) -> None:
    found = {home.patch.path: rows.clash(home.entries)}
    for path in sorted(home.path.glob(f"profiles/*/{PATCH}")):
        with naming(path):
            entries = rows.entries_of(documents.YamlDocument(path).value)
        found[path] = rows.clash(entries) or next(iter(rows.ours(entries).values()), None)
    for path, row in found.items():
        if row:
            cause = f"already mounts tav, in the row {row.get('id')}"
            raise TavError(cause, file=path, hint="Remove that row, and run this again")


def _is_due(home: Home, name: str, force: bool, report: Report) -> bool:
    state, path = home.state_of(name), home.path / name
    if state != "edited" or force:
        return state != "current"
    if not home.noted:
        raise files.already_exists(path)
    report(Finding("edited", "was edited, and stays. Use --force to replace it", file=str(path)))
    return False


def _receipt(home: Home, is_new: bool) -> Json:
    absent = {name for name in (PATCH, *_FOLDERS) if not os.path.lexists(home.path / name)}
    digests = (digest(shipped(name)) for name in FILES)
    return {
        "made": sorted({*home.noted.get("made", ()), *absent, *["."] * is_new}),
        "digests": sorted({*home.noted.get("digests", ()), *digests}),
        "original": home.noted.get("original") if home.was_mounted else _original(home),
    }


def _original(home: Home) -> Json | None:
    """The patch file's text, only if taking our rows out would give another, such as `[]`."""
    with naming(home.patch.path):
        undone = splice.rewrite(home.patch.new_text(), rows.without_ours(home.entries))
    if undone == home.patch.text:
        return None
    return {"text": home.patch.text, "stands_for": digest(undone.encode())}


def _unpatch(home: Home) -> bool:
    """Take our rows out of the document, and say whether its file goes too."""
    if not home.was_mounted:
        return False
    home.patch.value = rows.without_ours(home.entries)
    original = home.noted.get("original", {})
    if digest(home.patch.new_text().encode()) == original.get("stands_for"):
        home.patch.verbatim = original.get("text")
    return home.patch.verbatim == "" and PATCH in home.noted.get("made", ())


def _change(home: Home, name: str, action: str = "") -> Json:
    path = home.path / name
    return {"path": str(path), "action": action or ("changed" if path.exists() else "created")}


def _outcome(home: Home, changes: list[Json], dry_run: bool) -> Json:
    return {"changes": changes} | ({"diff": mask(documents.diff([home.patch]))} if dry_run else {})


def _options(scope: dict[str, str | None], *names: str) -> list[str]:
    return [f"--{name}={scope[name]}" for name in names if scope.get(name)]


def _cron_line(config: Config, command: str, options: Sequence[str]) -> str:
    """cron has an environment of its own, and reads % as the end of a line."""
    homes: dict[str, Path] = {"TAV_HOME": config.home, "DSH_HOME": config.dsh_home}
    env = " ".join(f"{name}={shlex.quote(str(path))}" for name, path in homes.items())
    return f"17 3 * * * {env} {shlex.join([command, 'upkeep', *options])}".replace("%", "\\%")
