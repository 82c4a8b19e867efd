"""Choosing dsh sessions, and reading them as records. What leaves here has been masked."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from tavkit.base.errors import Report, TavError, ignore, naming, surviving
from tavkit.base.jsonio import Json
from tavkit.base.times import from_millis, iso, to_millis
from tavkit.config import MASK, Config, Setting
from tavkit.dsh.logs import Log, Unborn, find_logs
from tavkit.masking import Mask, masker
from tavkit.sessions.transcript import Choice, Transcript

SESSIONS_DIR = Setting("sessions_dir", "", "dsh's logs, in place of $DSH_HOME/sessions.")


def sessions_folder(config: Config) -> str:
    if not config.get(SESSIONS_DIR):
        return str(config.dsh_home / "sessions")
    if not os.path.isdir(folder := config.path(SESSIONS_DIR)):
        raise TavError("is not a folder", file=folder, hint="Check --sessions-dir or its setting")
    return str(folder)


def find_sessions(
    config: Config,
    report: Report,
    *,
    workspace: str | None = None,
    cwd: str | None = None,
    since: datetime | None = None,
    subagents: bool = False,
    skip: Callable[[Log], bool] | None = None,
) -> Iterator[Log]:
    """Logs whose header can be read, last written first. `skip` is asked before one is opened.

    `cwd` keeps the sessions held in a folder or below it, and `since` the files written since.
    """
    folder = os.path.join(os.path.realpath(os.path.expanduser(cwd)), "") if cwd else None
    for log in find_logs(sessions_folder(config), report, workspace):
        if since and log.mtime < since.timestamp():
            return
        if skip and skip(log):
            continue
        try:
            header = log.header
        except Unborn:
            continue
        except TavError as error:
            report(error.finding())
            continue
        if (header.subagent and not subagents) or (workspace and log.workspace != workspace):
            continue
        if not folder or (header.cwd and f"{os.path.realpath(header.cwd)}/".startswith(folder)):
            yield log


def named_sessions(config: Config, names: Sequence[str], report: Report) -> Iterator[Log]:
    """The session with each id, or with the only id that starts so, "session-" aside."""
    logs = find_logs(sessions_folder(config), report)
    for name in names:
        found = [log for log in logs if log.name == name][:1] or [
            log for log in logs if log.name.startswith((name, f"session-{name}"))
        ]
        if len(found) == 1:
            yield found[0]
        else:
            cause = f"{len(found)} sessions start with" if found else "no session has the id"
            report(TavError(f"{cause} {name!r}", hint="See 'tav session list'").finding())


def session_turns(config: Config, log: Log, report: Report, *, after: int = 0) -> Iterator[Json]:
    """A session's own turns, less the first `after`. Later ones only ever join at the end."""
    hide = masker(config.get(MASK))
    transcript, workspace = log.transcript(report), log.workspace
    with naming(log.path):
        for number, message in itertools.islice(enumerate(transcript.messages(), 1), after, None):
            turn: Json = {
                "id": message.id or f"message-{number}",
                "session": log.header.id,
                "speaker": message.speaker,
                "time": iso(from_millis(message.time)),
                "text": hide(message.text),
                "workspace": workspace,
                "live": True,
            }
            if transcript.route:
                turn["model"] = transcript.model()
            if message.boundary:
                turn["boundary"] = "compaction"
            yield turn


def describe(log: Log, transcript: Transcript, hide: Mask) -> Json:
    """What a listing and a digest both say of a session that has been read to its end."""
    return {
        "id": log.header.id,
        "title": transcript.title(hide),
        "cwd": log.header.cwd,
        "workspace": log.workspace,
        "created_at": iso(from_millis(log.header.created)),
        "ended_at": iso(from_millis(transcript.ended)),
        "turns": transcript.turns,
        "model": transcript.model(),
    }


def session_summary(config: Config, log: Log, report: Report) -> Json:
    transcript = log.transcript(report)
    with naming(log.path):
        messages = sum(1 for _ in transcript.messages())
    return describe(log, transcript, masker(config.get(MASK))) | {
        "messages": messages,
        "parent": log.header.parent,
        "subagent": log.header.subagent,
        "version": log.version,
        "path": log.path,
    }


def turns_in_context(log: Log) -> set[str]:
    """The ids of the turns that the model still sees: inherited ones too, compacted ones not."""
    transcript = log.transcript(ignore)
    with naming(log.path):
        places = {message.id: message.seq for message in transcript.messages(inherited=True)}
    return {name for name, seq in places.items() if seq > transcript.compacted}


def model_choices(config: Config, report: Report, *, since: datetime | None = None) -> list[Choice]:
    """Each session's last choice of each model that is later than `since`, oldest first."""
    choices: list[Choice] = []
    for log in find_sessions(config, report, since=since):
        with surviving(report, log.path):
            transcript = log.transcript(report)
            for _ in transcript.messages():
                pass
            choices += transcript.choices.values()
    later = [choice for choice in choices if not since or choice.time > to_millis(since)]
    return sorted(later, key=lambda choice: choice.time)
