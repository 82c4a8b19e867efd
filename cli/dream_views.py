"""How the records of tav dream look on a terminal."""

from tavkit.base.errors import Finding
from tavkit.base.jsonio import Json
from tavkit.base.text import one_line, printable

from .output import styled


def digest(record: Json) -> str:
    heading, _, body = record["text"].partition("\n")
    origin = styled(f"{record['id']} in {record['workspace']}", dim=True)
    return f"{styled(heading, bold=True)}\n{origin}\n{printable(body)}\n"


def dream(record: Json) -> str:
    heading = " · ".join(record[key] for key in ("at", "mood", "workspace") if record.get(key))
    lessons = "".join(f"\n- {one_line(lesson)}" for lesson in record["lessons"])
    return f"{styled(heading, bold=True)}\n{printable(record['reflection'] + lessons)}\n"


def bridged(record: Json) -> str:
    action = "would be " * record.get("dry_run", False) + record["action"]
    return f"{styled(record['path'] + ': ' + action, bold=True)}\n{printable(record['block'])}"


def outcome(record: Json) -> str:
    """Either of the things that a run makes."""
    return bridged(record) if "block" in record else dream(record)


def statistics(record: Json) -> str:
    lessons = (f"{top['count']:>4}× {one_line(top['lesson'])}" for top in record["top_lessons"])
    fields = {"Dreams": record["count"], "Moods": _counts(record["moods"])}
    return "\n".join([*_fields(fields), "", *map(printable, lessons)]).rstrip()


def health(record: Json) -> str:
    versions = f" ({_counts(record['versions'])})" * bool(record["versions"])
    last = f", the last at {record['last_dream_at']}" * bool(record["last_dream_at"])
    fields = {
        "Logs": record["sessions_dir"],
        "Sessions": f"{record['sessions']}{versions}, {record['new_sessions']} new",
        "Journal": record["journal"],
        "Dreams": f"{record['dreams']}{last}",
        "Masking": "on" if record["masking"] else "off",
    }
    findings = (f"{one['severity']}: {Finding(**one)}" for one in record["findings"])
    verdict = styled("ok", fg="green") if record["ok"] else styled("not ok", fg="red")
    return "\n".join([*_fields(fields), *map(printable, findings), verdict])


def _fields(fields: Json) -> list[str]:
    return [styled(f"{name:10}", bold=True) + printable(str(text)) for name, text in fields.items()]


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ×{count}" for name, count in counts.items())
