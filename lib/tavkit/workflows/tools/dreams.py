"""The tools with which a model dreams by itself: it is the one that reflects."""

import os
from collections.abc import Sequence

from tavkit.base.errors import TavError, ignore, naming
from tavkit.base.jsonio import Json
from tavkit.config import workspace_of
from tavkit.dream.digest import MODES
from tavkit.dream.journal import MOST_LESSONS
from tavkit.workflows import dream_journal as journal
from tavkit.workflows.dream_digests import digests
from tavkit.workflows.sessions import Selection, find_sessions
from tavkit.workflows.tools.tool import Caller, Tool, boolean, integer, picked, string, strings

_BRIDGED = ("AGENTS.md", "CLAUDE.md")
_MOST_SESSIONS = 50


def _digest(caller: Caller, new: bool = False, mode: str = "full", max_sessions: int = 10) -> Json:
    selection = Selection(caller.project, limit=max_sessions)
    made = digests(caller.config, selection, caller.report, mode=mode, new=new)
    return {"sessions": [picked(digest, "id", "text") for digest in made]}


def _save(caller: Caller, sessions: Sequence[str] = (), **dream: object) -> Json:
    covers = _covers(caller, sessions) if sessions else {}
    record, workspace = dream | {"covers": covers}, caller.scope.workspace
    entry = journal.save(caller.config, record, workspace=workspace, now=caller.now)
    return picked(entry, "id", "at", "lessons", "mood") | {"sessions": list(covers)}


def _covers(caller: Caller, sessions: Sequence[str]) -> Json:
    """How far each session goes. A model can mark none of another workspace as dreamed of."""
    found = find_sessions(caller.config, ignore, workspace=caller.project)
    logs, covers = {log.header.id: log for log in found}, {}
    for name in sessions:
        if not (log := logs.get(name)):
            cause = f"this workspace has no session {name!r:.60}"
            raise TavError(cause, hint="dream_digest gives the ids")
        count = sum(1 for _ in log.transcript(ignore).messages())
        covers[name] = {"messages": count, "log": log.stamp}
    return covers


def _journal(caller: Caller, limit: int = 5) -> Json:
    dreams = _dreams(caller)
    return journal.statistics(dreams) | {"dreams": list(map(_shown, dreams[:limit]))}


def _recall(caller: Caller, query: str, k: int = 5) -> Json:
    return {"dreams": list(map(_shown, journal.recall(_dreams(caller), query, k)))}


def _bridge(caller: Caller, path: str = _BRIDGED[0], limit: int = journal.TOP_LESSONS) -> Json:
    with naming(place="/path"):
        target = _confined(caller, path)
    workspace = caller.scope.workspace
    try:
        done = journal.bridge(caller.config, target, workspace, caller.report, limit=limit)
    except journal.NoLessons:
        raise TavError("this workspace has no lessons yet", hint="Call dream_save first") from None
    return picked(done, "path", "action", "lessons")


def _confined(caller: Caller, path: str) -> str:
    """The real file that a path names, if it holds this workspace's instructions and no other's."""
    root = caller.project
    target = os.path.realpath(os.path.join(root, path)) if path.isprintable() else ""
    if not {os.path.basename(path), os.path.basename(target)} <= set(_BRIDGED):
        raise TavError(f"must name an {' or '.join(_BRIDGED)}, and be no link to another file")
    project = workspace_of(os.path.dirname(target))
    is_nested = project != root and os.path.exists(os.path.join(project, ".git"))
    # dsh gives the AGENTS.md in its own folder to the sessions of every workspace.
    barred = (os.path.realpath(caller.config.dsh_home), os.path.join(root, ".git"))
    if not _is_below(target, root) or is_nested or any(_is_below(target, at) for at in barred):
        raise TavError("is outside this workspace", hint=f"Give a path within {root}")
    return target


def _is_below(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def _health(caller: Caller) -> Json:
    state, dreams = journal.health(caller.config, caller.project), _dreams(caller)
    return {
        "healthy": state["ok"],
        **{key: state[key] for key in ("sessions", "new_sessions", "masking")},
        "dreams": len(dreams),
        "last_dream_at": dreams[0]["at"] if dreams else None,
        # Only the kinds, since a file's name may tell of another workspace.
        "problems": sorted({finding["code"] for finding in state["findings"]}),
    } | ({"hint": "The user can run `tav doctor` for details."} if state["findings"] else {})


def _dreams(caller: Caller) -> list[Json]:
    return journal.entries(caller.config, caller.scope.workspace, caller.report)


def _shown(dream: Json) -> Json:
    return picked(dream, "id", "at", "reflection", "lessons", "mood")


TOOLS = (
    Tool(
        "dream_digest",
        "Sum up this workspace's recent sessions, newest first, in order to reflect on them."
        " Secrets are masked.",
        _digest,
        {
            "new": boolean("Only what no saved dream has covered."),
            "mode": string("A page for each session (default), or a few lines.", enum=list(MODES)),
            "max_sessions": integer("How many sessions, 10 by default.", 1, _MOST_SESSIONS),
        },
        budget=8000,
    ),
    Tool(
        "dream_save",
        "Save a dream: a reflection on recent sessions, and its lessons. Write lasting patterns"
        " only, and never a secret.",
        _save,
        {
            "reflection": string("A few sentences on what keeps recurring.", maxLength=4000),
            "lessons": strings(
                "Short rules for future sessions, the most useful first.",
                minItems=1,
                maxItems=MOST_LESSONS,
            ),
            "mood": string("One word for how the sessions went.", maxLength=40),
            "sessions": strings(
                "The ids of the sessions that you read, which then stop being new.",
                maxItems=_MOST_SESSIONS,
            ),
        },
        required=("reflection", "lessons"),
        writes=True,
    ),
    Tool(
        "dream_journal",
        "Read the latest dreams, and the lessons that came up most often.",
        _journal,
        {"limit": integer("How many dreams, 5 by default.", 1, 50)},
        budget=2500,
    ),
    Tool(
        "dream_recall",
        "Search earlier dreams for lessons on a subject.",
        _recall,
        {
            "query": string("Words that the dream is likely to hold."),
            "k": integer("How many dreams, 5 by default.", 1, 20),
        },
        required=("query",),
        budget=2500,
    ),
    Tool(
        "dream_bridge",
        "Write the most frequent lessons into a marked block of this workspace's AGENTS.md or"
        " CLAUDE.md, where later sessions read them. The rest of the file is kept.",
        _bridge,
        {
            "path": string("The file, from the workspace's root. AGENTS.md by default."),
            "limit": integer("How many lessons, 10 by default.", 1, 30),
        },
        writes=True,
    ),
    Tool(
        "dream_health",
        "Check whether dreaming can work here, and how many sessions wait for it.",
        _health,
        {},
    ),
)
