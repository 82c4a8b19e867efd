"""Reading preferences: dsh's settings together with what is remembered for each channel."""

from collections.abc import Iterator
from pathlib import Path

from tavkit.base.errors import Finding, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.config import DSH_PROFILE, MODEL_MEMORY, Config
from tavkit.dsh.documents import Document, JsonDocument
from tavkit.dsh.settings import PATCH, Location, Settings, locate
from tavkit.prefs import retries
from tavkit.prefs.channels import DEFAULT, OFFICIAL, OFFICIAL_KEY, channels, is_key_name
from tavkit.prefs.choosing import Chooser
from tavkit.prefs.remembered import Choice, Remembered


def memory_path(config: Config) -> Path:
    named = config.get(MODEL_MEMORY)
    return config.path(MODEL_MEMORY) if named else config.dsh_home / "model-memory.json"


def settings_location(config: Config, profile: str | None) -> Location:
    return locate(config.dsh_home, config.get(DSH_PROFILE, profile))


class Preferences:
    """The files as they were when this was made."""

    def __init__(self, config: Config, location: Location) -> None:
        self.config = config
        self.files = Settings(location)
        self.settings = self.files.sections
        try:
            self.memory_file = JsonDocument(memory_path(config))
            with naming(self.memory_file.path):
                self.memory = Remembered(self.memory_file.value)
        except TavError as error:
            error.hint = "Mend it, or remove it to forget the remembered models and efforts"
            raise

    @classmethod
    def read(cls, config: Config, profile: str | None = None) -> "Preferences":
        return cls(config, settings_location(config, profile))

    def chooser(self, provider: str | None = None) -> Chooser:
        if not provider and self.is_unset() and self.key(OFFICIAL_KEY):
            provider = OFFICIAL  # dsh's default where nothing is set.
        return Chooser(self.settings, self.memory, provider)

    def choose(
        self, provider: str | None = None, model: str | None = None, effort: str | None = None
    ) -> Choice:
        return self.chooser(provider).choose(model, effort)

    def is_unset(self) -> bool:
        return not channels(self.settings) and not self.settings.get(DEFAULT)

    def key(self, name: str) -> str | None:
        from tavkit.dsh.credentials import find_key

        return find_key(name, self.config.env, self.config.dsh_home)

    def get(self, provider: str | None = None, model: str | None = None) -> Json:
        """`{provider, model, effort, retries}`. The model is None if only dsh's catalog has any."""
        return _record(self.chooser(provider), model)

    def listing(self) -> Iterator[Json]:
        """A record for each model. `selected` marks the one that its channel would use."""
        for name in channels(self.settings) or [OFFICIAL] * bool(self.key(OFFICIAL_KEY)):
            chooser = self.chooser(name)
            each, selected = chooser.channel, chooser.last_model()
            shared = {
                "api": each.api,
                "key_env": each.key_env if is_key_name(each.key_env or "") else None,
                "file": str(self.files.source(*each.path)),
            }
            for model in chooser.models() or [""]:
                tiers = each.tiers(model)
                yield {
                    **_record(chooser, model),
                    "efforts": None if tiers is None else list(tiers),
                    "selected": model == selected,
                    "default": chooser.default is not None and chooser.default.model == model,
                    **shared,
                }

    def documents(self) -> list[Document]:
        """Every file, with the changes that have been made to `settings` and `memory`."""
        if self.memory.channels:  # No file is made just to say that nothing is remembered.
            self.memory_file.value = self.memory.document
        return [self.memory_file, *self.files.documents()]

    def findings(self) -> list[Finding]:
        """The mistakes in the settings, each with its file."""
        from tavkit.prefs.check import check

        is_row = self.files.source(DEFAULT).name == PATCH
        return [
            found._replace(file=str(self.files.source(*found.pointer.split("/")[1:4])))
            for found in check(self.settings, default_is_row=is_row)
        ]


def _record(chooser: Chooser, model: str | None) -> Json:
    record = {"provider": chooser.channel.name, "model": None, "effort": None}
    if model or chooser.last_model():
        record = chooser.with_effort(chooser.choose(model))._asdict()
    return record | {"retries": retries.describe(chooser.channel.policy)}


def check_files(config: Config, profile: str | None = None) -> list[Finding]:
    """All that would keep dsh from using its model settings, a file that does not parse too."""
    try:
        prefs = Preferences.read(config, profile)
    except TavError as error:
        if error.file in ("", str(config.dsh_home)) or isinstance(error.__cause__, OSError):
            raise
        return [error.finding()._replace(code="unreadable")]
    found = [*prefs.findings(), *prefs.files.replaced_rows()]
    for document in prefs.files.documents():
        if document.encoding()[1] != "utf-8":
            message = "dsh reads only UTF-8; save the file in that encoding"
            found.append(Finding("encoding", message, "error", file=str(document.path)))
    return found
