"""What adds floors to a story. Each call commits once or, however it fails, not at all."""

from collections.abc import Callable

from tavkit.base.errors import TavError
from tavkit.base.jsonio import Json
from tavkit.store import story as stories
from tavkit.story.floors import OF_THE_TURN, Floor, edited, joined, new_part
from tavkit.story.processing import scripted
from tavkit.workflows.stories import unsent
from tavkit.workflows.stories.session import Session
from tavkit.workflows.stories.stage import Pins, Stage
from tavkit.workflows.stories.talk import Talk, Voice

_USUAL = Voice()


def say(session: Session, text: str, voice: Voice = _USUAL) -> Json:
    """Add the user's message and the model's reply."""
    if not text.strip():
        raise TavError("there is no text to say", hint="For a reply alone, use `tav story regen`")
    with unsent.keeping(session, text), session.locked():
        talk = Talk(session, session.floor(), voice)
        talk.stage.push(talk.stage.message("user", text, "typed"))
        return _result(session, _reply(talk))


def regen(session: Session, ref: str | None = None, voice: Voice = _USUAL) -> Json:
    """Put a new reply beside an old one. A floor that is no reply gets one above it."""
    with session.locked():
        old = session.floor(ref)
        if old.role != "assistant":
            return _result(session, _reply(Talk(session, old, voice)))
        if old.parent is None:
            hint = "Swipe to another, or edit it"
            raise TavError("the greeting comes from the card, not from the model", hint=hint)
        talk = Talk(session, session.parent(old), voice, _by_hand(session, old))
        return _result(session, _reply(talk, "regenerate", old))


def edit(session: Session, ref: str | None, text: str, voice: Voice | None = _USUAL) -> Json:
    """Put other words beside a floor. With a voice, a user's message is then answered anew."""
    if not text.strip():
        raise TavError("the new text is empty", hint="To take a floor back, use rollback")
    with unsent.keeping(session, text, "edit"), session.locked():
        old = session.floor(ref)
        parent, carried = session.parent(old), _by_hand(session, old)
        talk = Talk(session, parent, voice, carried) if voice and old.role == "user" else None
        stage = talk.stage if talk else Stage(session, parent, carried)
        stage.push(edited(old, stage.message(old.role, text, "edited", old.message.get("name"))))
        return _result(session, _reply(talk) if talk else stage.commit())


def continue_(session: Session, voice: Voice = _USUAL) -> Json:
    """Put a longer form of the last reply beside it, which keeps all that the reply wrote."""
    with session.locked():
        old = session.floor()
        if old.role != "assistant" or old.parent is None or old.is_hidden:
            raise TavError("the last floor is not a reply that could be continued")
        parent = session.parent(old)
        talk = Talk(session, parent, voice, lambda: stories.pins(session.db, session.story, old.id))
        return _result(session, _reply(talk, "continue", old))


def impersonate(session: Session, voice: Voice = _USUAL) -> Json:
    """What the user might say next. Nothing is stored."""
    talk = Talk(session, session.floor(), voice)
    scene = talk.stage.scene
    text = scripted(scene, "user", talk.ask("impersonate").text.strip(), "generated")
    return {"story": session.id, "name": scene.persona["name"], "text": text}


def _reply(talk: Talk, kind: str = "normal", old: Floor | None = None) -> Floor:
    """`old` is the reply that is regenerated or continued."""
    stage, earlier = talk.stage, old.message if old and kind == "continue" else {}
    with talk.drafting() as draft:
        stage.scene.chat = stage.chat(old.message) if old else stage.chat()
        answer = talk.ask(kind, draft)
        stage.scene.chat = stage.chat()
        # The scripts of a continued reply have run, so only the new text is processed.
        start = earlier.get("mes", "")
        text = new_part(start, answer.text) if start else answer.text.strip()
        message = stage.message("assistant", text, "generated", earlier.get("name"), start)
        text = joined(start, message["mes"], stage.scene.preset["continue_postfix"])
        message |= {"mes": text, "is_system": not text, "extra": answer.extra}
        pins = [(layer, False) for layer in draft.layers]
        stage.push(message, pins, answer.requests, answer.timers)
        return stage.commit()


def _by_hand(session: Session, floor: Floor) -> Callable[[], Pins]:
    return lambda: [pin for pin in stories.pins(session.db, session.story, floor.id) if pin[1]]


def _result(session: Session, floor: Floor) -> Json:
    extra = floor.message["extra"]
    return session.describe(floor) | {key: extra[key] for key in OF_THE_TURN if key in extra}
