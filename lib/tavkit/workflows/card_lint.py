"""Linting card files, and fixing them in place."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from tavkit import files
from tavkit.base.errors import Finding, Report, TavError, ignore, in_file
from tavkit.cards import png
from tavkit.cards.package import Package
from tavkit.cards.repair import InvalidField
from tavkit.cards.rules import RULES, Rule, fixed, lint, script_findings
from tavkit.cards.unpacked import INDEX
from tavkit.engines.js import shared_engine
from tavkit.templates.lint import card_findings
from tavkit.workflows import card_changes
from tavkit.workflows.card_files import (
    holds_a_card,
    opened,
    origin_of,
    packages,
    unpacked_folder,
    with_files,
)

UNREADABLE = "unreadable"


def findings(path: str, rules: Sequence[Rule] = RULES) -> Iterator[Finding]:
    """Lint every card of a file. One that cannot be read gives a finding too."""
    noted: list[Finding] = []
    try:
        for package in packages(path, noted.append):
            yield from _lint(package, path, noted, rules)
            noted.clear()
    except TavError as error:
        code = "invalid-field" if isinstance(error, InvalidField) else UNREADABLE
        noted.append(error.finding()._replace(code=code))
    yield from map(_named, noted)


def fix(
    path: str,
    ignored: Collection[str],
    report: Report,
    rules: Sequence[Rule] = RULES,
    *,
    dry_run: bool = False,
) -> None:
    """Rewrite a card if that mends something, and report what it mends."""
    fixable = {rule.code for rule in rules if rule.fix} - set(ignored)
    with card_changes.locked(path):
        found = {finding.code for finding in findings(path, rules)}
        if not (codes := found & fixable) or UNREADABLE in found:
            return
        with opened(path, ignore) as package:
            if not dry_run:
                mended = package.with_card(fixed(package.card, codes, rules))
                card_changes.save(path, mended, report)
    verb = "would fix" if dry_run else "fixed"
    in_file(report, path)(Finding("fixed", f"{verb} {', '.join(sorted(codes))}", "info"))


def only_cards(paths: Iterable[str]) -> list[str]:
    """The cards among any files. A file of an unpacked card stands for that card."""
    found = (_owner(path) or (path if path == "-" or holds_a_card(path) else "") for path in paths)
    return list(dict.fromkeys(filter(None, found)))


def in_one_file(finding: Finding) -> Finding:
    """An annotation needs a file, so card.yaml stands for an unpacked card."""
    if not os.path.isdir(finding.file):
        return finding
    return finding._replace(file=os.path.join(finding.file, INDEX))


def _owner(path: str) -> str | None:
    while not (folder := unpacked_folder(path or ".")):
        if path == (path := os.path.dirname(path)):
            break
    return folder


def _lint(
    package: Package, path: str, noted: list[Finding], rules: Sequence[Rule]
) -> Iterator[Finding]:
    if package.container == "png" and os.path.isfile(path):
        with files.reading(path) as stream:
            png.check(stream, noted.append)
    origin = origin_of(package, path)
    with with_files(package, if_reachable=True) as whole:
        own = lint(whole._replace(document=package.document), noted, rules)
        card, js = package.card, shared_engine()
        for finding in itertools.chain(own, script_findings(card, js), card_findings(card, js)):
            yield _named(finding)._replace(file=origin)


def _named(finding: Finding) -> Finding:
    return finding._replace(code=UNREADABLE) if finding.code == "failed" else finding
