"""Digests of sessions. A new one holds only what came after the furthest saved dream."""

from collections.abc import Iterator

from tavkit.base.errors import Finding, Report, ignore
from tavkit.base.jsonio import Json
from tavkit.config import JOURNAL_DIR, MASK, Config
from tavkit.dream.digest import MODES, Gist
from tavkit.dream.journal import coverage
from tavkit.dsh.dream_journal import Journal
from tavkit.dsh.logs import Log
from tavkit.masking import masker
from tavkit.workflows.sessions import Selection, describe, describe_sessions


def journal_of(config: Config) -> Journal:
    named = config.get(JOURNAL_DIR)
    return Journal(config.path(JOURNAL_DIR) if named else config.dsh_home / ".dsh-dream")


def digests(
    config: Config, selection: Selection, report: Report, *, mode: str = "full", new: bool = False
) -> Iterator[Json]:
    """A digest of each session in which something was said, last written first."""
    hide = masker(config.get(MASK))
    covered = coverage(journal_of(config).rows(ignore)) if new else {}

    def unchanged(log: Log) -> bool:
        return log.name in covered and covered[log.name].get("log") == log.stamp

    def digest(log: Log, report: Report) -> Json | None:
        findings: list[Finding] = []
        transcript = log.transcript(findings.append)
        gist = Gist(transcript, MODES[mode], covered.get(log.header.id, {}).get("messages", 0))
        has_news = gist.messages > max(gist.after, 0)
        for finding in findings:
            if has_news or finding.severity == "error":  # A torn tail alone is not news.
                report(finding)
        if not has_news:
            return None
        cover = {"messages": gist.messages, "log": log.stamp}
        return gist.digest(describe(log, transcript, hide), hide) | {
            "covers": {log.header.id: cover}
        }

    return describe_sessions(config, selection, digest, report, unchanged)
