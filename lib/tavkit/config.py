"""Folders and settings. An option beats TAV_<NAME>, which beats $TAV_HOME/config.yaml."""

import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from tavkit import files
from tavkit.base.errors import TavError, naming

T = TypeVar("T", str, int, float, bool)

_SWITCH = {"true": True, "yes": True, "on": True, "1": True}
_SWITCH |= {"false": False, "no": False, "off": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


class Setting(Generic[T]):
    """A key of config.yaml. It has the type of its default; empty text means unset."""

    def __init__(self, name: str, default: T, about: str) -> None:
        self.name, self.about = name, about
        self.default: T = default

    def parse(self, raw: object) -> T:
        kind: Any = type(self.default)
        try:
            if not isinstance(raw, str):
                raise ValueError(raw)
            return cast(T, _SWITCH[raw.strip().lower()] if kind is bool else kind(raw))
        except (KeyError, ValueError):
            raise TavError(f"{self.name} must be {_KINDS[kind]}, not {raw!r}") from None


USER = Setting("user", "", "The user whose memory is read and written.")
AGENT = Setting("agent", "", "The agent whose memory is read and written.")
WORKSPACE = Setting("workspace", "", "A name or folder to use in place of the current project.")
STORY = Setting("story", "", "The story that commands work on.")
MASK = Setting("mask", True, "Mask secrets in logs, dreams and memory.")
DSH_HOME = Setting("dsh_home", "~/.dsh", "dsh's folder. $DSH_HOME comes before config.yaml.")
DSH_PROFILE = Setting("dsh_profile", "", "The dsh profile whose settings are used.")
TOKENIZER = Setting("tokenizer", "", "cl100k, o200k or a tokenizer.json, in place of the model's.")
MODEL_MEMORY = Setting("model_memory", "", "A file to use in place of $DSH_HOME/model-memory.json.")
TOOL_STEPS = Setting("tool_steps", 4, "Rounds of tool calls in a story's turn. 0 offers no tools.")

SESSIONS_DIR = Setting("sessions_dir", "", "dsh's logs, in place of $DSH_HOME/sessions.")
JOURNAL_DIR = Setting("journal_dir", "", "The dream journal, in place of $DSH_HOME/.dsh-dream.")
DREAM_PROVIDER = Setting("dream_provider", "", "The channel that reflects on every session.")
DREAM_MODEL = Setting("dream_model", "", "The model that reflects, in place of a session's own.")
DREAM_BUDGET = Setting("dream_budget", 24_000, "Tokens of digests in one request to reflect.")

MEMORY_DUPLICATE = Setting("memory_duplicate", 0.75, "Similarity of a repeated note; 0 is off.")
MEMORY_MAX_NOTES = Setting("memory_max_notes", 200, "Notes in a scope before old ones are merged.")
MEMORY_MAX_TOKENS = Setting("memory_max_tokens", 20_000, "Tokens of notes before they are merged.")
COMPRESS_CALLS = Setting("compress_calls", 10, "Summaries that one run of compress may ask for.")
COMPRESS_TIMEOUT = Setting("compress_timeout", 120.0, "Seconds for one summary, with its retries.")
COMPRESS_PROVIDER = Setting("compress_provider", "", "The channel of compress_model.")
COMPRESS_MODEL = Setting("compress_model", "", "The model that writes every summary.")
EMBED_MODEL = Setting("embed_model", "", "The embedding model. Naming one makes search hybrid.")
EMBED_URL = Setting("embed_url", "", "An OpenAI-compatible URL or a channel; unset runs locally.")
EMBED_KEY_ENV = Setting("embed_key_env", "", "The variable that holds the endpoint's key.")
EMBED_REQUIRED = Setting("embed_required", False, "Fail a search whose query cannot be embedded.")
EMBED_LIMIT = Setting("embed_limit", 2000, "Texts that one run of embed takes on.")
HOOK_BUDGET = Setting("hook_budget", 800, "Tokens of evidence that the hook adds to a prompt.")
HOOK_HITS = Setting("hook_hits", 5, "Memories that the hook quotes at most.")

SETTINGS: list[Setting[Any]] = [value for value in globals().values() if isinstance(value, Setting)]


class Config:
    """Where things are and how they are set, for one environment."""

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        self.env = os.environ if env is None else env

    @cached_property
    def home(self) -> Path:
        """$TAV_HOME, which may not exist yet."""
        if named := self.env.get("TAV_HOME"):
            return _folder(named)
        # Importing platformdirs for these two lines would add a fifth to every start.
        data = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
        return _folder(self.env.get("XDG_DATA_HOME") or data) / "tavkit"

    @property
    def file(self) -> Path:
        return self.home / "config.yaml"

    @property
    def dsh_home(self) -> Path:
        return self.path(DSH_HOME)

    def folder(self, *parts: str) -> Path:
        """A folder under the home, made if missing. Call it only in order to write."""
        path = self.home.joinpath(*parts)
        files.make_private_folder(path)
        return path

    def get(self, setting: Setting[T], option: T | None = None) -> T:
        return self.lookup(setting)[0] if option is None else option

    def path(self, setting: Setting[str], option: str | None = None) -> Path:
        """A setting that names a path. In config.yaml it is relative to the home."""
        value, origin = self.lookup(setting) if option is None else (option, "option")
        return _folder(value, self.home if origin == str(self.file) else "")

    def lookup(self, setting: Setting[T]) -> tuple[T, str]:
        """A setting's value, and the variable or file that it came from."""
        names = [f"TAV_{setting.name.upper()}"] + ["DSH_HOME"] * (setting.name == DSH_HOME.name)
        for name in names:
            if raw := self.env.get(name):
                with naming(f"${name}"):
                    return setting.parse(raw), f"${name}"
        if self.stored.get(setting.name) not in (None, ""):
            with naming(self.file):
                return setting.parse(self.stored[setting.name]), str(self.file)
        return setting.default, "default"

    def workspace(self, option: str | None = None) -> str:
        """The workspace that is named, else the current project."""
        return workspace_of(self.get(WORKSPACE, option) or ".")

    @cached_property
    def stored(self) -> dict[str, Any]:
        """config.yaml, with every value as the text that was typed."""
        if not os.path.exists(self.file):
            return {}
        from tavkit.base import yamlio

        with naming(self.file):
            data = files.read_bytes(self.file)
            values = yamlio.loads(data, plain=lambda text: "" if text in ("~", "null") else text)
            if values and not isinstance(values, dict):
                raise TavError("must hold lines of the form `name: value`")
            return values or {}


def workspace_of(name: str) -> str:
    """A plain name stands for itself; a path, for its git root or else the folder itself."""
    if os.sep not in name and name not in (".", "..", "~"):
        return name
    folder = root = os.path.realpath(os.path.expanduser(name))
    while not os.path.exists(os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return folder
    return root


def _folder(path: str, start: Path | str = "") -> Path:
    return Path(os.path.abspath(os.path.join(start, os.path.expanduser(path))))
