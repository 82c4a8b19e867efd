"""A character's initial state is a story of one empty floor, which new stories copy from."""

from datetime import UTC, datetime

from tavkit.base.errors import Report
from tavkit.config import Config
from tavkit.store import story as stories
from tavkit.store import story_floors
from tavkit.store.database import open_store, transaction
from tavkit.story.floors import new_message
from tavkit.workflows.stories import keeping, setup


def initial_story(card_ref: str, config: Config, report: Report) -> str:
    """The id under which a card's initial memory and world state are read and written."""
    card = setup.asset("card", card_ref, config, report)
    story_id = keeping.initial_id(card["value"])
    with open_store(config, write=True) as db, transaction(db):
        if not (story := stories.find(db, story_id)):
            story = keeping.blank(db, story_id, datetime.now(UTC))
            floor = story_floors.add(db, story, None, new_message("system", "", "", story.created))
            story = story._replace(head=floor.id)
        # References to lore are looked up in the card as it is now.
        if (current := setup.apply(db, story, setup.Changes([card]))) != story:
            stories.save(db, current)
    return story_id
