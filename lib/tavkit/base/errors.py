"""Trouble is raised as a `TavError`; what work can go on past is reported as a `Finding`.

The library never prints. Code that repairs or skips something takes a `Report` and calls it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "info"]


class Finding(NamedTuple):
    """Something to tell the user. `pointer` is a JSON Pointer, or a place such as "line 4"."""

    code: str
    message: str
    severity: Severity = "warning"
    pointer: str = ""
    file: str = ""

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.pointer, self.message) if part)

    def to_json(self) -> dict[str, Any]:
        return {
            key: getattr(self, key) for key in ("file", "pointer", "code", "severity", "message")
        }


Report = Callable[[Finding], None]


class TavError(Exception):
    """Trouble that the user can mend. Reads as "file: place: cause. Hint"."""

    def __init__(self, cause: str, *, file: object = "", place: str = "", hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.file, self.place, self.hint = cause, str(file), place, hint

    def __str__(self) -> str:
        return str(self.finding())

    def inside(self, place: str) -> "TavError":
        """This error, placed in a part of its file: "ccv3 chunk, line 4"."""
        self.place = ", ".join(filter(None, (place, self.place)))
        return self

    def finding(self) -> Finding:
        message = f"{self.cause}. {self.hint}" if self.hint else self.cause
        return Finding("failed", message, "error", self.place, self.file)


def ignore(finding: Finding) -> None:
    """The `Report` of a caller that does not want to know."""


def fail_on_errors(report: Report) -> Report:
    """A `Report` for work that needs all of its input: errors are raised, not passed on."""

    def strict(finding: Finding) -> None:
        if finding.severity == "error":
            raise TavError(finding.message, file=finding.file, place=finding.pointer)
        report(finding)

    return strict


def in_file(report: Report, file: object) -> Report:
    """A `Report` that names `file` in the findings that name none."""
    return lambda finding: report(finding._replace(file=finding.file or str(file)))


@contextmanager
def naming(file: object = "", place: str = "") -> Iterator[None]:
    """Give the errors of a block their file and place. The system's errors become ours."""
    try:
        yield
    except TavError as error:
        if error.place.startswith("/") and place[:1] not in ("", "/") and not error.file:
            error.place = f"{place}: {error.place}"  # Which record, then where in it.
        error.file, error.place = error.file or str(file), error.place or place
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or str(error)
        raise TavError(cause, file=error.filename or file, place=place) from error
    except RecursionError:
        raise TavError("is nested too deeply", file=file, place=place) from None
    except MemoryError:
        raise TavError("out of memory", file=file, place=place) from None


@contextmanager
def surviving(report: Report, file: object = "", place: str = "") -> Iterator[None]:
    """Wrap one item of a batch: its failure is reported, and the batch goes on."""
    try:
        with naming(file, place):
            yield
    except TavError as error:
        report(error.finding())


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Wrap the import of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        hint = f"In tavkit's source folder, run: pip install '.[{extra}]'"
        raise TavError(f"{error.name} is not installed", hint=hint) from error
