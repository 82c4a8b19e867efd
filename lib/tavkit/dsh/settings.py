"""Where dsh keeps its settings, and those files as one mapping of sections.

dsh 0.1 has settings.yaml. dsh 0.2 has rows `{id, config}` in a profile's cordis.patch.yml and in
the home's, which overrides it. A later row replaces an earlier one, so the last is the one edited.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tavkit import files
from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.dsh.documents import YamlDocument
from tavkit.prefs.channels import SECTIONS

SETTINGS, PATCH, MANIFEST = "settings.yaml", "cordis.patch.yml", "package.json"


class Location(NamedTuple):
    """The files in force, the strongest first. New sections go to the last.

    `undecided` are the profiles to choose from before anything can be written.
    """

    paths: list[Path]
    undecided: tuple[str, ...] = ()

    def locks(self) -> list[Path]:
        """What dsh locks to edit each file: for a profile's patch, the profile's manifest."""
        if self.undecided:
            raise _ambiguous(self.undecided)
        return [self.paths[0], *(path.with_name(MANIFEST) for path in self.paths[1:])]


class Settings:
    """`sections` may be changed in place; `documents()` then holds the change."""

    def __init__(self, paths: list[Path]) -> None:
        self._documents = [YamlDocument(path) for path in paths]
        self._slots: dict[str, tuple[YamlDocument, Json, str]] = {}
        for document in reversed(self._documents):
            for name, holder, key in _sections(document):
                self._slots[name] = document, holder, key
        self.sections: Json = {name: holder[key] for name, (_, holder, key) in self._slots.items()}

    def source(self, section: str) -> YamlDocument:
        return self._slots[section][0] if section in self._slots else self._documents[-1]

    def documents(self) -> list[YamlDocument]:
        for name, value in self.sections.items():
            document = self.source(name)
            if name not in self._slots:
                self._slots[name] = document, *_new_slot(document, name)
            _, holder, key = self._slots[name]
            holder[key] = value
        return self._documents


def locate(home: Path, profile: str = "") -> Location:
    """Find the settings from what the home holds. `profile` is needed only to break a tie."""
    old, shared = home / SETTINGS, home / PATCH
    if os.path.exists(old) and not (profile and _rows(_patch_of(home, profile))):
        return Location([old])
    profiles = _profiles(home)
    if profile and profile not in profiles:
        hint = f"There are: {', '.join(profiles)}" if profiles else "Run dsh with it once"
        raise TavError(f"there is no profile {profile!r}", file=home, hint=hint)

    overridden = _rows(shared)
    candidates = [profile] if profile else profiles
    in_use = [name for name in candidates if _rows(_patch_of(home, name)) - overridden]
    if len(in_use) > 1:
        raise _ambiguous(in_use)
    if not in_use and not overridden and _is_early(home, candidates):
        return Location([old])
    chosen = in_use or candidates
    if len(chosen) == 1:
        return Location([shared, _patch_of(home, chosen[0])])
    return Location([shared], () if overridden else tuple(chosen))


def _profiles(home: Path) -> list[str]:
    folder = home / "profiles"
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [n for n in names if any(os.path.exists(folder / n / f) for f in (PATCH, MANIFEST))]


def _patch_of(home: Path, profile: str) -> Path:
    return home / "profiles" / profile / PATCH


def _is_early(home: Path, profiles: list[str]) -> bool:
    """Whether a home with no settings yet shows no sign of dsh 0.2, which imports settings.yaml."""
    manifests = (_patch_of(home, name).with_name(MANIFEST) for name in profiles)
    return not os.path.exists(home / f"{SETTINGS}.imported") and all(
        os.path.exists(path) and b'"patchReload"' in files.read_bytes(path) for path in manifests
    )


def _rows(patch: Path) -> set[str]:
    return {name for name, _, _ in _sections(YamlDocument(patch))}


def _sections(document: YamlDocument) -> Iterator[tuple[str, Json, str]]:
    """Yield (section, the mapping that holds its value, the key there)."""
    value, is_patch = document.value, document.path.name == PATCH
    if isinstance(value, dict) and not is_patch:
        yield from ((name, value, name) for name in value)
    elif isinstance(value, list) and is_patch:
        rows = (row for row in value if isinstance(row, dict) and "config" in row)
        yield from ((row["id"], row, "config") for row in rows if row.get("id") in SECTIONS)
    elif value is not None:
        cause = "must hold a list of rows" if is_patch else "must hold sections such as llm-pi-ai"
        raise TavError(cause, file=document.path)


def _new_slot(document: YamlDocument, name: str) -> tuple[Json, str]:
    if document.path.name == PATCH:
        document.value = [*(document.value or ()), {"id": name}]
        return document.value[-1], "config"
    document.value = document.value or {}
    return document.value, name


def _ambiguous(profiles: list[str] | tuple[str, ...]) -> TavError:
    hint = "Choose one with --profile, or with dsh_profile in tav's config.yaml"
    return TavError(f"dsh has several profiles: {', '.join(profiles)}", hint=hint)
