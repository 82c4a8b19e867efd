"""An open story. Whatever moves its head holds its lock, so that two turns cannot interleave.

That lock is the story's own. The store's write lock is never held while a model talks.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from tavkit import files
from tavkit.base import limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.store import story as stories
from tavkit.store import story_floors
from tavkit.store.database import open_store, snapshot, transaction
from tavkit.store.story import Story, View
from tavkit.story.floors import Floor

if TYPE_CHECKING:
    from tavkit.model.chat import Client


_QUIET_WAIT_SECONDS = 2


class Model(NamedTuple):
    name: str
    window: int | None  # The tokens that it can take, if its channel says.


def with_model(own: Json, given: Json) -> Json:
    """A provider, model and effort with others laid over. Each belongs to the one before it."""
    chosen: Json = {}
    for key in ("provider", "model", "effort"):
        if given.get(key) and given[key] != own.get(key):
            own = {}
        if name := given.get(key) or own.get(key):
            chosen[key] = name
    return chosen


class Session:
    """`clock` and `seed` fix the time and the dice. `by_hand` is false for a model's writes."""

    def __init__(
        self,
        db: Connection,
        config: Config,
        report: Report,
        story_id: str,
        *,
        clock: datetime | None = None,
        seed: int | None = None,
        by_hand: bool = True,
    ) -> None:
        self.db, self.config, self.report, self.id = db, config, report, story_id
        self.clock, self.seed, self.by_hand = clock, seed, by_hand
        story = stories.get(db, story_id)
        self.tree, self._serial = story.tree, story.serial
        self.folder: Path = config.home / "stories" / str(story.serial)

    @property
    def now(self) -> datetime:
        return self.clock or datetime.now(UTC)

    @property
    def story(self) -> Story:
        """The story as it is now."""
        if (story := stories.get(self.db, self.id)).serial != self._serial:
            raise TavError(f"{self.id} was removed, and is now the name of another story")
        return story

    def view(self, at: int | None = None) -> View:
        with snapshot(self.db):
            return stories.view(self.db, self.id, at)

    @contextmanager
    def writing(self) -> Iterator[tuple[View, int]]:
        """One transaction on the head: what is visible, and the layer to write to."""
        with transaction(self.db):
            view = self.view()
            layer = stories.add_layer(self.db, view, by_hand=self.by_hand)
            yield view._replace(layers=[*view.layers, layer]), layer

    @contextmanager
    def locked(self) -> Iterator[None]:
        files.make_private_folder(self.folder)
        with ExitStack() as held:
            if not self._take_lock(held, _QUIET_WAIT_SECONDS):
                self.report(Finding("waiting", f"waiting for another turn of {self.id}", "info"))
                if not self._take_lock(held, limits.TURN_WAIT_SECONDS):
                    raise TavError(f"a turn of {self.id} is under way", hint="Try again later")
            yield

    def _take_lock(self, held: ExitStack, wait: float) -> bool:
        with suppress(files.Busy):
            held.enter_context(files.locked(self.folder / "lock", wait=wait))
            return True
        return False

    def client(
        self, provider: str | None = None, model: str | None = None, effort: str | None = None
    ) -> "Client":
        """The model that is named, else the story's, else the default."""
        from tavkit.workflows.model import open_model

        names = {"provider": provider, "model": model, "effort": effort}
        chosen = with_model(self.story.setup.get("model", {}), names)
        return open_model(self.config, self.report, **chosen)

    def model(self) -> Model:
        """The model that a turn would use. Its key need not be set."""
        from tavkit.prefs.channels import channel
        from tavkit.workflows.prefs import Preferences

        prefs = Preferences.read(self.config)
        provider, name, _ = prefs.choose(**self.story.setup.get("model", {}))
        return Model(name, channel(prefs.settings, provider).size(name, "contextWindow"))

    def floor(self, ref: str | None = None) -> Floor:
        """The head, a floor by id (f17), or one under the head by number (-1 is the last)."""
        head = story_floors.get(self.db, self.story.head)
        if ref is None:
            return head
        if re.fullmatch(r"f\d{1,18}", ref):
            if floor := story_floors.find(self.db, self.story, int(ref[1:])):
                return floor
        elif re.fullmatch(r"-?\d{1,18}", ref) and -head.number - 1 <= int(ref) <= head.number:
            return story_floors.get(self.db, stories.ancestors(self.db, head.id)[int(ref)])
        hint = f"Give a number up to {head.number}, or an id from `tav story tree`"
        raise TavError(f"{self.id} has no floor {ref!r}", hint=hint)

    def parent(self, floor: Floor) -> Floor | None:
        return None if floor.parent is None else story_floors.get(self.db, floor.parent)

    def siblings(self, floor: Floor) -> list[int]:
        return story_floors.children(self.db, self.story, floor.parent)

    def describe(self, floor: Floor) -> Json:
        return {"story": self.id} | floor.to_json(self.siblings(floor))


@contextmanager
def opened(
    story_id: str,
    config: Config,
    report: Report,
    *,
    write: bool = False,
    now: datetime | None = None,
    seed: int | None = None,
    by_hand: bool = True,
) -> Iterator[Session]:
    with open_store(config, write) as db:
        yield Session(db, config, report, story_id, clock=now, seed=seed, by_hand=by_hand)
