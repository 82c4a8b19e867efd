"""Where dsh keeps its settings, and those files as one mapping of sections.

dsh 0.1 has settings.yaml. dsh 0.2 has rows `{id, config}` in a profile's cordis.patch.yml and in
the home's, which overrides it. A later row replaces an earlier one, so the last is the one edited.
A section of settings.yaml is laid over the row of its name. dsh 0.1 takes no default effort from a
row, so there a new default always goes into settings.yaml.
"""

import os
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from tavkit import files
from tavkit.base.errors import Finding, TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.dsh.documents import YamlDocument, read_text
from tavkit.prefs.channels import DEFAULT, SECTIONS, mapping
from tavkit.prefs.values import layered, share_out

SETTINGS, PATCH, MANIFEST = "settings.yaml", "cordis.patch.yml", "package.json"


class Location(NamedTuple):
    """The files in force, the strongest first.

    `undecided` are the profiles to choose from before anything can be written. `is_early` is
    for the home of dsh 0.1.
    """

    paths: list[Path]
    undecided: Sequence[str] = ()
    is_early: bool = False

    def locks(self) -> list[Path]:
        """What dsh locks to edit each file: for a profile's patch, the profile's manifest."""
        if self.undecided:
            raise _ambiguous(self.undecided)
        home = self.paths[0].parent
        return [path if path.parent == home else path.with_name(MANIFEST) for path in self.paths]


class _Slot(NamedTuple):
    """The value of a section is `holder[key]`, a part of `document.value`."""

    document: YamlDocument
    holder: Json
    key: str

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    def put(self, value: Any) -> None:
        self.holder[self.key] = value


class Settings:
    """`sections` may be changed in place; `documents()` then holds the change."""

    def __init__(self, location: Location) -> None:
        paths, self._is_early = location.paths, location.is_early
        self._documents = [YamlDocument(path) for path in paths]
        # A new section goes where dsh itself would save it.
        self._own = self._documents[0 if paths[0].name == SETTINGS else -1]
        self._slots: dict[str, _Slot] = {}
        self._under: dict[str, _Slot] = {}  # The rows that show through settings.yaml.
        self.sections: Json = {}
        for document in reversed(self._documents):
            for name, slot in _sections(document):
                self._read(name, slot)
        self._first_default = copy(self.sections.get(DEFAULT))

    def _read(self, name: str, slot: _Slot) -> None:
        value = slot.value
        if slot.document.path.name == PATCH:
            if self._is_early and name == DEFAULT and isinstance(value, dict):
                value = {key: item for key, item in value.items() if key != "reasoningEffort"}
        elif name in self._slots:
            if value is None:
                return
            if isinstance(value, dict) and isinstance(self.sections[name], dict):
                self._under[name] = self._slots[name]
            value = layered(value, self.sections[name])
        self._slots[name], self.sections[name] = slot, value

    def source(self, section: str, *keys: str) -> Path:
        """The strongest file that has the mapping at this path, else the one with its section."""
        if not (slot := self._slots.get(section)):
            return self._own.path
        row = self._under.get(section)
        only_in_row = row and mapping(row.value, *keys) and not mapping(slot.value, *keys)
        return (row if row and only_in_row else slot).document.path

    def documents(self) -> list[YamlDocument]:
        for name, value in self.sections.items():
            if self._is_early and name == DEFAULT:
                if value != self._first_default:
                    _own_slot(self._own, name).put(value)
            elif name in self._under:
                share_out(value, self._slots[name].value, self._under[name].value)
            else:
                self._slots[name] = self._slots.get(name) or _own_slot(self._own, name)
                self._slots[name].put(value)
        return self._documents

    def replaced_rows(self) -> Iterator[Finding]:
        """The rows that dsh reads and then throws away whole."""
        for document in self._documents:
            for name, row in _sections(document) if document.path.name == PATCH else ():
                winner = self._under.get(name) or self._slots[name]
                if row.value != winner.value:
                    path = winner.document.path
                    where = "a later row" if path == document.path else f"the row in {path}"
                    message = f"this row has no effect, since {where} replaces it whole"
                    place = pointer(name), str(document.path)
                    yield Finding("replaced-row", message, "warning", *place)


def locate(home: Path, profile: str = "") -> Location:
    """Find the settings from what the home holds. `profile` is needed only to break a tie."""
    old, shared = home / SETTINGS, home / PATCH
    profiles, has_old = _profiles(home), os.path.exists(old)
    if profile and profile not in profiles and (profiles or not has_old):
        hint = f"There are: {', '.join(profiles)}" if profiles else "Run dsh with it once"
        raise TavError(f"there is no profile {profile!r}", file=home, hint=hint)

    overridden = _rows(shared)
    candidates = [profile] if profile else profiles
    in_use = [name for name in candidates if _rows(_patch_of(home, name)) - overridden]
    # Where dsh has never run, rows with no settings.yaml beside them are meant for 0.2.
    is_early = _is_early(home, candidates) and bool(has_old or profiles or not overridden)
    if len(in_use) > 1 and not has_old:
        raise _ambiguous(in_use)
    if is_early or (has_old and not (profile and in_use)):
        own = [_patch_of(home, name) for name in in_use if len(in_use) == 1]
        return Location([old, *[shared] * bool(overridden), *own], is_early=is_early)
    chosen = in_use or candidates
    if len(chosen) == 1:
        return Location([shared, _patch_of(home, chosen[0])])
    return Location([shared], () if overridden else chosen)


def _profiles(home: Path) -> list[str]:
    folder = home / "profiles"
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [n for n in names if any(os.path.exists(folder / n / f) for f in (PATCH, MANIFEST))]


def _patch_of(home: Path, profile: str) -> Path:
    return home / "profiles" / profile / PATCH


def _is_early(home: Path, profiles: list[str]) -> bool:
    """Whether a home shows no sign of dsh 0.2, which imports settings.yaml.

    Only dsh 0.1 writes `patchReload` into a profile's manifest.
    """
    manifests = (_patch_of(home, name).with_name(MANIFEST) for name in profiles)
    return not os.path.exists(home / f"{SETTINGS}.imported") and all(
        os.path.exists(path) and b'"patchReload"' in files.read_bytes(path) for path in manifests
    )


def _rows(patch: Path) -> set[str]:
    """The sections in a patch. One that names none of them is not our business, even if broken."""
    _, text = read_text(patch)
    speaks = any(name in text for name in SECTIONS)
    return {name for name, _ in _sections(YamlDocument(patch))} if speaks else set()


def _sections(document: YamlDocument) -> Iterator[tuple[str, _Slot]]:
    value, is_patch = document.value, document.path.name == PATCH
    if isinstance(value, dict) and not is_patch:
        yield from ((name, _Slot(document, value, name)) for name in value)
    elif isinstance(value, list) and is_patch:
        for row in value:
            if isinstance(row, dict) and "config" in row and row.get("id") in SECTIONS:
                yield row["id"], _Slot(document, row, "config")
    elif value is not None:
        cause = "must hold a list of rows" if is_patch else "must hold sections such as llm-pi-ai"
        raise TavError(cause, file=document.path)


def _own_slot(document: YamlDocument, name: str) -> _Slot:
    """The section's place in settings.yaml, or a new row of a patch."""
    if document.path.name == PATCH:
        document.value = [*(document.value or ()), {"id": name}]
        return _Slot(document, document.value[-1], "config")
    document.value = document.value or {}
    return _Slot(document, document.value, name)


def _ambiguous(profiles: Sequence[str]) -> TavError:
    hint = "Choose one with --profile, or with dsh_profile in tav's config.yaml"
    return TavError(f"dsh has several profiles: {', '.join(profiles)}", hint=hint)
