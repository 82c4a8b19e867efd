"""Small scenes for the prompt tests."""

from tavkit.base.errors import ignore
from tavkit.config import Config
from tavkit.prompt import preset as presets
from tavkit.prompt.build import build_prompt
from tavkit.workflows.scenes import make_scene

CONFIG = Config({"TAV_HOME": "/nonexistent", "DSH_HOME": "/nonexistent"})


def scene(report=ignore, **fields):
    base = {"card": card(), "persona": {"name": "Sam"}, "chat": chat(4), "seed": 1}
    return make_scene(base | fields, CONFIG, report)


def build(layout="tavern", **fields):
    return build_prompt(scene(**fields), layout=layout, explained=True)


def card(**data):
    data = {"name": "Mira", "description": "She keeps the light.", **data}
    return {"spec": "chara_card_v2", "spec_version": "2.0", "data": data}


def message(number, text=None):
    is_user = number % 2 == 1
    text = f"Message {number}." if text is None else text
    return {"name": "Sam" if is_user else "Mira", "is_user": is_user, "mes": text}


def chat(length, padding=""):
    return [message(number, f"Message {number}.{padding}") for number in range(length)]


def books(*entries):
    """A book of entries that fire on their `key`, and are constant without one."""
    rows = {
        str(uid): {"uid": uid, "key": [], "order": 100 + uid, "position": 0}
        | {"constant": "key" not in entry, **entry}
        for uid, entry in enumerate(entries)
    }
    return [{"scope": "global", "name": "Atlas", "book": {"entries": rows}}]


def preset(*order, **fields):
    """A preset of these prompts. Each is a built-in one's name, or (name, fields)."""
    items = [(item, {}) if isinstance(item, str) else item for item in order]
    custom = {"role": "system", "system_prompt": False}
    prompts = [
        presets.BUILT_IN.get(name, custom) | {"identifier": name} | own for name, own in items
    ]
    listed = [{"identifier": name, "enabled": own.get("enabled", True)} for name, own in items]
    return {
        "prompts": prompts,
        "prompt_order": [{"character_id": 100001, "order": listed}],
        "new_chat_prompt": "",
        **fields,
    }


def texts(prompt):
    return [message["content"] for message in prompt.messages]


def sources(prompt):
    return [block["source"] for block in prompt.explanation["blocks"]]


def reasons(prompt):
    return {row["source"]: row["reason"] for row in prompt.explanation["trimmed"]}
