"""Named assets: plain files at $TAV_HOME/assets/<kind>s/<name>.<extension>."""

import os
from pathlib import Path

from tavkit import files
from tavkit.base.errors import TavError, naming
from tavkit.config import Config

KINDS = ("card", "book", "preset", "persona", "script")
_DEFAULT = ".default"
_LONGEST_NAME = 200  # In bytes, which leaves room for an extension in any file system.


def folder(config: Config, kind: str) -> Path:
    return config.home / "assets" / f"{kind}s"


def paths(config: Config, kind: str) -> dict[str, Path]:
    """The file of each name, in order of names."""
    home = folder(config, kind)
    listed = sorted(os.listdir(home)) if os.path.isdir(home) else []
    return {os.path.splitext(file)[0]: home / file for file in listed if not file.startswith(".")}


def names(config: Config, kind: str) -> list[str]:
    return list(paths(config, kind))


def is_name(config: Config, kind: str, ref: str) -> bool:
    """Whether `ref` stands for an asset. A file of that name comes first."""
    return ref != "-" and not os.path.exists(ref) and ref in paths(config, kind)


def resolve(config: Config, kind: str, ref: str) -> str:
    """The path of the asset that `ref` names, else `ref` itself."""
    return str(paths(config, kind)[ref]) if is_name(config, kind, ref) else ref


def path_of(config: Config, kind: str, name: str) -> Path:
    if path := paths(config, kind).get(name):
        return path
    raise TavError(f"there is no {kind} named {name!r}", hint="See `tav asset list`")


def default(config: Config, kind: str) -> str | None:
    """The name that is used when none is given. A lone persona is the default by itself."""
    known = names(config, kind)
    marker = folder(config, kind) / _DEFAULT
    if known and marker.exists():
        name = os.fsdecode(files.read_bytes(marker))
        return name if name in known else None
    return known[0] if kind == "persona" and len(known) == 1 else None


def set_default(config: Config, kind: str, name: str | None) -> None:
    if name is not None:
        path_of(config, kind, name)
    marker = config.folder("assets", f"{kind}s") / _DEFAULT
    files.write_bytes(marker, os.fsencode(name or ""), replace=True)


def store(config: Config, kind: str, name: str, suffix: str, data: bytes, *, replace: bool) -> Path:
    """Keep `data` under a name. Storing the same bytes again changes nothing."""
    if not is_valid_name(name):
        hint = "Give --name without slashes or a leading dot"
        raise TavError(f"{name!r} cannot name an asset", hint=hint)
    home = config.folder("assets", f"{kind}s")
    path = home / (name + suffix)
    with files.locked(home), naming(path):
        old = paths(config, kind).get(name)
        if old and not replace and (old != path or old.read_bytes() != data):
            hint = "Use --force to replace it, or --name"
            raise TavError(f"there is already a {kind} named {name!r}", hint=hint)
        files.write_bytes(path, data, replace=True)
        if old and old != path:
            old.unlink()
    return path


def remove(config: Config, kind: str, name: str) -> Path:
    path = path_of(config, kind, name)
    with naming(path):
        path.unlink()
    return path


def is_valid_name(name: str) -> bool:
    plain = name.isprintable() and not name.startswith(".") and not {"/", "\\"} & set(name)
    return plain and name not in ("", "-") and len(name.encode()) <= _LONGEST_NAME
