"""Cards to files. A file appears whole, and never in place of another unless that was asked for."""

import filecmp
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple

from tavkit import files
from tavkit.base.errors import Finding, Report, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.cards import fields, images, placing, writing
from tavkit.cards.names import Names, safe_part
from tavkit.cards.package import Blob, Package
from tavkit.workflows.card_files import EXTENSIONS, Unreachable, extension, with_files

CONTAINERS = ("png", "json", "yaml", "charx")


class Target(NamedTuple):
    container: str
    spec: str = "v3"
    avatar: Blob | None = None
    assets: bool = True


def container_for(path: str) -> str:
    """The container that a file's name asks for."""
    if (container := EXTENSIONS.get(extension(path))) not in CONTAINERS:
        raise TavError("must end in .png, .json, .yaml or .charx", file=path)
    return str(container)


def load_avatar(path: str) -> Blob:
    with naming(files.display_name(path)):
        return images.avatar(files.read_bytes(path))


@contextmanager
def gathered(package: Package, target: Target, report: Report) -> Iterator[Package]:
    """The package with the portrait and assets that are to be written."""
    with ExitStack() as stack:
        try:
            if target.assets:
                package = stack.enter_context(with_files(package))
            else:
                package = placing.without_assets(package)
        except Unreachable as error:
            if not target.avatar:
                error.hint = "Give --avatar, or --no-assets to write the text alone"
                raise
            report(Finding("not-held", error.cause, file=error.file))
        yield placing.with_portrait(package, target.avatar) if target.avatar else package


def export(package: Package, out: IO[bytes], target: Target, report: Report) -> None:
    """Write a card to a stream that can seek."""
    with gathered(package, target, report) as whole:
        writing.write(out, whole, target.container, target.spec, report)


def export_file(
    package: Package, path: str, target: Target, report: Report, *, replace: bool = False
) -> None:
    with files.writing(path, replace=replace) as out:
        export(package, out, target, report)


class Shelf:
    """A folder that takes a stream of cards, each under the name of the file that it came from.

    A name that is taken gets a number. A rerun finds its earlier files, and leaves them alone.
    """

    def __init__(
        self, folder: str, target: Target, *, replace: bool = False, inputs: Iterable[str] = ()
    ) -> None:
        """Even with `replace`, one of the `inputs` gives way only to the card that it holds."""
        self.folder, self.target, self.replace = folder, target, replace
        self.inputs = set(map(os.path.realpath, inputs)) if replace else set()
        self.names = Names()
        self.passed: dict[str, list[str]] = {}  # For each wanted name, the files of other cards.
        with naming(folder):
            os.makedirs(folder, exist_ok=True)

    def add(self, package: Package, report: Report) -> Json:
        """Write a card, and say where it went."""
        wanted = f"{stem(package.card)}.{self.target.container}"
        source = package.card["_source"].get("path")
        draft = files.scratch_for(os.path.join(self.folder, wanted))
        with naming(self.folder), files.claimed(draft) as out:
            export(package, out, self.target, report)
            out.flush()
            with files.locked(self.folder):
                path, status = self._place(draft, wanted, source)
        return {
            "name": package.card["data"]["name"],
            "source": source,
            "path": path,
            "status": status,
        }

    def _place(self, draft: str, wanted: str, source: object) -> tuple[str, str]:
        own = os.path.realpath(str(source)) if os.path.isfile(str(source)) else ""
        if os.path.dirname(own) == os.path.realpath(self.folder) and _is_copy(draft, own):
            return os.path.join(self.folder, os.path.basename(own)), "unchanged"
        passed = self.passed.setdefault(wanted, [])
        fresh = (os.path.join(self.folder, self.names.claim(wanted)) for _ in itertools.count())
        for path in itertools.chain(list(passed), fresh):
            if _is_copy(draft, path):
                passed[:] = [other for other in passed if other != path]
                return path, "unchanged"
            if not os.path.lexists(path) or self._may_replace(os.path.realpath(path), own):
                break
            if path not in passed:
                passed.append(path)
        os.replace(draft, path)
        return path, "written"

    def _may_replace(self, path: str, own: str) -> bool:
        return self.replace and not os.path.isdir(path) and (path == own or path not in self.inputs)


def _is_copy(draft: str, path: str) -> bool:
    return os.path.isfile(path) and filecmp.cmp(draft, path, shallow=False)


def stem(card: Json) -> str:
    """The name for a card's output: that of its source, else its own."""
    path = card["_source"].get("path")
    if not isinstance(path, str) or path == "-":
        return safe_part(card["data"]["name"] or "card")
    name = os.path.basename(path)
    is_folder = fields.at(card, "_source", "container") == "folder"
    return safe_part(name if is_folder else os.path.splitext(name)[0])
