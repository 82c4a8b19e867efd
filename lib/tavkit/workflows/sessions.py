"""Choosing dsh sessions, and reading them as records. What leaves here has been masked."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from tavkit.base.errors import Report, TavError, naming, surviving
from tavkit.base.jsonio import Json
from tavkit.base.times import from_millis, iso, to_millis
from tavkit.config import MASK, SESSIONS_DIR, WORKSPACE, Config, workspace_of
from tavkit.dsh.log_workers import Job, map_logs
from tavkit.dsh.logs import NO_WORKSPACE, Log, Unborn, find_logs
from tavkit.masking import Mask, masker
from tavkit.sessions.transcript import Choice, Transcript

Skip = Callable[[Log], bool]


def sessions_folder(config: Config) -> str:
    if not config.get(SESSIONS_DIR):
        return str(config.dsh_home / "sessions")
    if not os.path.isdir(folder := config.path(SESSIONS_DIR)):
        raise TavError("is not a folder", file=folder, hint="Check --sessions-dir or its setting")
    return str(folder)


class Selection(NamedTuple):
    """Which sessions: of a workspace, held in or below `cwd`, active `since`, so many at most."""

    workspace: str | None = None
    cwd: str | None = None
    since: datetime | None = None
    subagents: bool = False
    limit: int | None = None

    def candidates(self, config: Config, report: Report, skip: Skip | None) -> list[Log]:
        """The logs that may be meant, judged without opening them."""
        logs = find_logs(sessions_folder(config), report, self.workspace)
        if self.since:
            logs = [log for log in logs if not log.is_older(self.since)]
        return list(itertools.filterfalse(skip, logs)) if skip else logs

    def admits(self, log: Log, report: Report) -> bool:
        try:
            header = log.header
        except Unborn as error:
            if log.size:
                report(error.finding()._replace(severity="warning"))
            return False
        except TavError as error:
            report(error.finding())
            return False
        if self.cwd and not (
            header.cwd and _as_folder(header.cwd).startswith(_as_folder(self.cwd))
        ):
            return False
        if self.workspace and log.workspace != self.workspace:
            return False
        return self.subagents or not header.subagent


def named_workspace(config: Config, option: str | None) -> str | None:
    """The workspace that the user named, if it is a folder: no session belongs to another kind."""
    name = config.get(WORKSPACE, option)
    if os.path.isabs(workspace := workspace_of(name)):
        return workspace
    if option and option != NO_WORKSPACE:
        raise TavError(f"{name!r} is no path, and sessions belong to folders", hint=f"Try ./{name}")
    return option


def find_sessions(
    config: Config,
    report: Report,
    *,
    workspace: str | None = None,
    since: datetime | None = None,
    subagents: bool = False,
    skip: Skip | None = None,
) -> Iterator[Log]:
    """Logs whose header can be read, last written first. `skip` is asked before one is opened."""
    selection = Selection(workspace, None, since, subagents)
    return (
        log for log in selection.candidates(config, report, skip) if selection.admits(log, report)
    )


def describe_sessions(
    config: Config, selection: Selection, job: Job, report: Report, skip: Skip | None = None
) -> Iterator[Json]:
    """The record that `job` makes of each session, if any, going on past a damaged log."""

    def work(log: Log, report: Report) -> Json | None:
        with surviving(report, log.path):
            return job(log, report) if selection.admits(log, report) else None
        return None

    logs = selection.candidates(config, report, skip)
    # With a limit most logs are never reached, so there is nothing to share out.
    made = (work(log, report) for log in logs) if selection.limit else map_logs(work, logs, report)
    earliest = iso(selection.since) if selection.since else ""
    records = (record for record in made if record and record["ended_at"] >= earliest)
    return itertools.islice(records, selection.limit)


def list_sessions(config: Config, selection: Selection, report: Report) -> Iterator[Json]:
    hide = masker(config.get(MASK))

    def summary(log: Log, report: Report) -> Json:
        transcript = log.transcript(report)
        messages = sum(1 for _ in transcript.messages())
        return describe(log, transcript, hide) | {
            "messages": messages,
            "parent": log.header.parent,
            "subagent": log.header.subagent,
            "version": log.version,
            "path": log.path,
        }

    return describe_sessions(config, selection, summary, report)


def read_turns(
    config: Config, names: Sequence[str], selection: Selection, report: Report
) -> Iterator[Json]:
    """The turns of the sessions that are named, else of those selected, oldest session first."""
    if names:
        logs, selection = _named(config, names, report), selection._replace(subagents=True)
    else:
        logs = reversed(selection.candidates(config, report, None))
    earliest = iso(selection.since) if selection.since else ""
    for log in logs:
        if selection.admits(log, report):
            with surviving(report):
                yield from (t for t in session_turns(config, log, report) if t["time"] >= earliest)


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


def _named(config: Config, names: Sequence[str], report: Report) -> Iterator[Log]:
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


def _as_folder(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.expanduser(path)), "")
