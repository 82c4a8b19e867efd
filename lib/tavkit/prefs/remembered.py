"""The model and efforts last chosen on each channel, in the shape of model-memory.json.

Keys that we do not know are kept.
"""

from typing import Any, NamedTuple

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json, pointer
from tavkit.base.times import from_millis, iso, parse_time, to_millis
from tavkit.prefs.channels import mapping, text

VERSION = 1


class Choice(NamedTuple):
    provider: str
    model: str
    effort: str | None = None


class Remembered:
    def __init__(self, document: Any = None) -> None:
        self.document: Json = {"version": VERSION, "channels": {}} if document is None else document
        _need_object(self.document)
        if self.document.get("version", VERSION) != VERSION:
            raise TavError(f"has version {self.document['version']!r}, and tav reads {VERSION}")
        self.channels: Json = self.document.setdefault("channels", {})
        _need_object(self.channels, "channels")
        for name, record in self.channels.items():
            _need_object(record, "channels", name)

    @property
    def provider(self) -> str | None:
        return text(self.document, "lastProvider")

    def model(self, provider: str) -> str | None:
        return text(mapping(self.channels, provider), "lastModel")

    def effort(self, provider: str, model: str) -> str | None:
        return text(mapping(self.channels, provider, "efforts"), model)

    def updated_at(self, provider: str) -> int:
        """Milliseconds since 1970, or 0 if the file does not say."""
        try:
            return to_millis(parse_time(mapping(self.channels, provider).get("updatedAt")))
        except TavError:
            return 0

    def remember(self, choice: Choice, millis: int, *, is_newest: bool = True) -> None:
        """Without an effort, the one stored for that model stays."""
        if is_newest:
            self.document["lastProvider"] = choice.provider
        record = self.channels.setdefault(choice.provider, {})
        effort = {choice.model: choice.effort} if choice.effort else {}
        record.update(efforts=mapping(record, "efforts") | effort, lastModel=choice.model)
        record["updatedAt"] = iso(from_millis(millis))

    def fill_in(self, choice: Choice, millis: int) -> None:
        """Remember as much of a choice as is not known yet."""
        if not self.model(choice.provider):
            self.remember(choice, millis)
        elif choice.effort:
            record = self.channels[choice.provider]
            record["efforts"] = {choice.model: choice.effort} | mapping(record, "efforts")

    def forget(self, provider: str) -> None:
        self.channels.pop(provider, None)
        if self.provider == provider:
            del self.document["lastProvider"]
            if self.channels:
                self.document["lastProvider"] = next(iter(self.channels))


def _need_object(value: Any, *path: str) -> None:
    if not isinstance(value, dict):
        raise TavError("must be a JSON object", place=pointer(*path))
