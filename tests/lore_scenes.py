"""Small books and scenes for the tests of lore, macros and regex scripts."""

from tavkit.base.errors import ignore
from tavkit.config import Config
from tavkit.workflows.scenes import make_scene


def entry(key=(), content="Text.", **fields):
    keys = [key] if isinstance(key, str) else list(key)
    selective = {"selective": True} if "keysecondary" in fields else {}
    return {"key": keys, "content": content, "order": 100, "position": 0} | selective | fields


def constant(content="Text.", **fields):
    return entry(content=content, constant=True, **fields)


def book(*entries):
    """An entry's uid is its place."""
    return {"entries": {str(uid): {"uid": uid} | one for uid, one in enumerate(entries)}}


def chat(*texts):
    """The user has the last word."""
    users = [bool((len(texts) - at) % 2) for at in range(len(texts))]
    return [
        {"name": "Sam" if is_user else "Mira", "is_user": is_user, "mes": text}
        for text, is_user in zip(texts, users, strict=True)
    ]


def record(entries, *texts, settings=None, **fields):
    """`settings` are named without their `world_info_`."""
    return {
        "books": [{"name": "B", "book": book(*entries)}],
        "chat": chat(*texts),
        "settings": {f"world_info_{name}": value for name, value in (settings or {}).items()},
    } | fields


def scene(given):
    return make_scene(given, Config(), ignore)


def script(find, put, **fields):
    return {"scriptName": "S", "findRegex": find, "replaceString": put, "placement": [2]} | fields


def uids(result):
    return [row["uid"] for row in result["activated"]]
