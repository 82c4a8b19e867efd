"""Where dsh keeps its settings, and those files as one mapping of sections.

dsh 0.1 has settings.yaml. dsh 0.2 has rows `{id, config}` in a profile's cordis.patch.yml and in
the home's, which overrides it. A later row replaces an earlier one, so the last is the one edited.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tavkit import files
from tavkit.base.errors import Finding, TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.dsh.documents import YamlDocument, read_text
from tavkit.prefs.channels import SECTIONS

SETTINGS, PATCH, MANIFEST = "settings.yaml", "cordis.patch.yml", "package.json"


class Location(NamedTuple):
    """The files in force, the strongest first.

    `undecided` are the profiles to choose from before anything can be written.
    """

    paths: list[Path]
    undecided: Sequence[str] = ()

    def locks(self) -> list[Path]:
        """What dsh locks to edit each file: for a profile's patch, the profile's manifest."""
        if self.undecided:
            raise _ambiguous(self.undecided)
        home = self.paths[0].parent
        return [path if path.parent == home else path.with_name(MANIFEST) for path in self.paths]


class Settings:
    """`sections` may be changed in place; `documents()` then holds the change."""

    def __init__(self, paths: list[Path]) -> None:
        self._documents = [YamlDocument(path) for path in paths]
        # A new section goes where dsh itself would save it.
        self._own = self._documents[0 if paths[0].name == SETTINGS else -1]
        self._slots: dict[str, tuple[YamlDocument, Json, str]] = {}
        for document in reversed(self._documents):
            for name, holder, key in _sections(document):
                self._slots[name] = document, holder, key
        self.sections: Json = {name: holder[key] for name, (_, holder, key) in self._slots.items()}

    def source(self, section: str) -> YamlDocument:
        return self._slots[section][0] if section in self._slots else self._own

    def documents(self) -> list[YamlDocument]:
        for name, value in self.sections.items():
            if name not in self._slots:
                self._slots[name] = self._own, *_new_slot(self._own, name)
            _, holder, key = self._slots[name]
            holder[key] = value
        return self._documents

    def replaced_rows(self) -> Iterator[Finding]:
        """The rows that dsh reads and then throws away whole."""
        for document in self._documents:
            for name, holder, key in _sections(document):
                winner, row, _ = self._slots[name]
                if row is not holder and row.get(key, holder[key]) != holder[key]:
                    where = "a later row" if winner is document else f"the row in {winner.path}"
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
    if has_old and not (profile and in_use):
        # dsh 0.1 reads the rows too, for what settings.yaml leaves out.
        own = [_patch_of(home, name) for name in in_use if len(in_use) == 1]
        return Location([old, *[shared] * bool(overridden), *own])
    if len(in_use) > 1:
        raise _ambiguous(in_use)
    if not in_use and not overridden and _is_early(home, candidates):
        return Location([old])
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
    """Whether a home with no settings yet shows no sign of dsh 0.2, which imports settings.yaml.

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
    return {name for name, _, _ in _sections(YamlDocument(patch))} if speaks else set()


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


def _ambiguous(profiles: Sequence[str]) -> TavError:
    hint = "Choose one with --profile, or with dsh_profile in tav's config.yaml"
    return TavError(f"dsh has several profiles: {', '.join(profiles)}", hint=hint)
