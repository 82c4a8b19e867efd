"""The scene that a story's next turn would be built from, as a record."""

from contextlib import suppress
from datetime import datetime

from tavkit.base.errors import Report, TavError
from tavkit.base.jsonio import Json
from tavkit.config import Config
from tavkit.workflows.stories import memories
from tavkit.workflows.stories.session import Session, opened
from tavkit.workflows.stories.stage import Stage


def scene_record(
    story_id: str,
    config: Config,
    report: Report,
    *,
    text: str | None = None,
    now: datetime | None = None,
    seed: int | None = None,
) -> Json:
    with opened(story_id, config, report, now=now, seed=seed) as session:
        return scene_of(session, text)


def scene_of(session: Session, text: str | None = None, floor: str | None = None) -> Json:
    """`text` is a message that the user has yet to send. Nothing is written."""
    model = None
    with suppress(TavError):  # It only chooses the tokenizer and the room, so none is needed.
        model = session.model()
    stage = Stage(session, session.floor(floor), model=model)
    if text is not None:
        stage.push(stage.message("user", text, "typed"))
    recalled = memories.recalled(session, stage.view, stage.scene)
    return stage.record() | {"chat": list(stage.scene.chat), "memories": recalled}
