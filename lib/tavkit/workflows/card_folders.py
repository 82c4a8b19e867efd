"""Unpacked cards on disk. Nothing outside the folder is read or written, even through a link."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from glob import glob

from tavkit import files
from tavkit.base import jsonio
from tavkit.base.errors import Finding, Report, TavError, ignore, naming
from tavkit.base.jsonio import Json
from tavkit.cards import images, layout, placing, spelling, unpacked
from tavkit.cards.package import PIECE, Blob, Package, digest, head, packaged
from tavkit.cards.specs import as_spec
from tavkit.cards.unpacked import FILES, INDEX, PORTRAIT


def read(folder: str, report: Report) -> Package:
    document, known = unpacked.join(_index(folder), partial(_read, folder))
    used = {os.path.normpath(path) for path, _ in known.values()}
    present = (path for wanted in unpacked.TEXT_FILES for path in glob(wanted, root_dir=folder))
    for path in sorted(set(present) - used):
        message = f"is no part of the card until {INDEX} points to it with $file"
        report(Finding("unused-text", message, pointer=path))
    portrait = next(iter(_portraits(folder)), None)
    image = partial(_pieces, _inside(folder, portrait)) if portrait else None
    members: dict[str, Blob] = {
        path.removeprefix(f"{FILES}/"): partial(_pieces, _inside(folder, path))
        for path in _members(folder)
    }
    return packaged(document, jsonio.dumps(document), "folder", report, image, members)


def unpack(package: Package, folder: str, report: Report, *, replace: bool) -> None:
    """Make the folder, whole or not at all. In one that exists, files that are not ours stay."""
    package = placing.in_folder(package, report)
    blobs = {f"{FILES}/{name}": blob for name, blob in package.files.items()}
    if package.image:
        blobs[f"{PORTRAIT}.{images.kind_of(head(package.image)) or 'png'}"] = package.image
    parent = os.path.dirname(os.path.abspath(folder))
    with naming(folder):
        os.makedirs(parent, exist_ok=True)
        with files.locked(parent):
            if not os.path.lexists(folder):
                _create(folder, package.card, blobs)
            elif os.listdir(folder) and not replace:
                raise TavError("already exists", hint="Use --force to replace the card in it")
            else:
                was_card = os.path.isfile(os.path.join(folder, INDEX))
                old = [*_portraits(folder), *_members(folder)] if was_card else []
                write(folder, package.card, report, blobs)
                _remove(folder, set(old) - set(blobs))


def write(folder: str, card: Json, report: Report, blobs: dict[str, Blob] | None = None) -> None:
    """Bring a folder up to date, touching only the files whose content changes."""
    old_index: Json = {}
    known: Json = {}
    with suppress(TavError):  # No card yet, or a broken one, which is replaced.
        old_index = _index(folder)
        known = unpacked.join(old_index, partial(_read, folder))[1]
    index, texts = unpacked.split(as_spec(card, "v3", ignore), known)
    changed: dict[str, Blob] = {path: partial(list, [data]) for path, data in texts.items()}
    changed |= blobs or {}
    if index != old_index:  # Last, so that it never points to a file that is not there yet.
        old = _read(folder, INDEX) if old_index else b""
        changed[INDEX] = partial(list, [layout.yaml_like(old, index, report)])
    for path, blob in changed.items():
        target = _inside(folder, path)
        if not (os.path.isfile(target) and digest(partial(_pieces, target)) == digest(blob)):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with files.writing(target, replace=True, durable=bool(old_index)) as out:
                out.writelines(blob())
    _remove(folder, {path for path, _ in known.values()} - set(texts))


def _create(folder: str, card: Json, blobs: dict[str, Blob]) -> None:
    scratch = files.scratch_for(os.path.abspath(folder))
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        write(scratch, card, ignore, blobs)
        os.rename(scratch, folder)
    except TavError as error:
        error.file = error.file.replace(scratch, folder)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _index(folder: str) -> Json:
    with naming(os.path.join(folder, INDEX)):
        return spelling.one_from_yaml(_read(folder, INDEX))


def _portraits(folder: str) -> list[str]:
    kinds = ("png", "jpg", "jpeg", "webp", "gif", "avif")
    names = (f"{PORTRAIT}.{kind}" for kind in kinds)
    return [name for name in names if os.path.isfile(os.path.join(folder, name))]


def _members(folder: str) -> list[str]:
    found = (
        os.path.relpath(os.path.join(parent, name), folder)
        for parent, _, names in os.walk(_inside(folder, FILES))
        for name in names
    )
    return sorted(path for path in found if "/." not in path)


def _inside(folder: str, path: str) -> str:
    root = os.path.realpath(folder)
    target = os.path.join(folder, path)
    if "\0" in path or os.path.commonpath([root, os.path.realpath(target)]) != root:
        raise TavError("lies outside the card's folder", place=path)
    return target


def _read(folder: str, path: str) -> bytes:
    if not os.path.isfile(target := _inside(folder, path)):
        raise TavError("is not a file of the card's folder", place=path)
    return files.read_bytes(target)


def _pieces(path: str) -> Iterator[bytes]:
    with files.reading(path) as stream:
        while piece := stream.read(PIECE):
            yield piece


def _remove(folder: str, paths: set[str]) -> None:
    for path in paths:
        os.unlink(_inside(folder, path))
