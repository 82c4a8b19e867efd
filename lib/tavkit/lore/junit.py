"""Test results as JUnit XML, with a suite for each file."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from xml.etree import ElementTree

from tavkit.base.jsonio import Json
from tavkit.base.text import printable


def to_junit(results: Iterable[Json]) -> str:
    root = ElementTree.Element("testsuites")
    for file, group in groupby(results, lambda result: str(result["file"])):
        tests = list(group)
        faults = Counter(_fault(test) for test in tests if not test["passed"])
        totals = {"tests": len(tests), "failures": faults["failure"], "errors": faults["error"]}
        counts = {name: str(total) for name, total in totals.items()}
        suite = ElementTree.SubElement(root, "testsuite", counts, name=file)
        for test in tests:
            case = ElementTree.SubElement(suite, "testcase", classname=file, name=test["name"])
            if failures := test["failures"]:
                failure = ElementTree.SubElement(case, _fault(test), message=failures[0])
                failure.text = "\n".join(failures)
    ElementTree.indent(root)
    # XML cannot hold control characters or these two, even escaped.
    text = printable(ElementTree.tostring(root, "unicode")).translate({0xFFFE: None, 0xFFFF: None})
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _fault(test: Json) -> str:
    return "error" if test.get("error") else "failure"
