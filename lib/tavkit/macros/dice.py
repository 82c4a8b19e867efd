"""`random` and `roll` draw from the scene's seeded dice; `pick` keeps its choice for a chat."""

import re
from typing import TYPE_CHECKING

from tavkit.base import javascript as js
from tavkit.macros.macro import ANY, Macro

if TYPE_CHECKING:
    from tavkit.macros.expansion import Expansion

_DIE = 10  # What one die costs.
_SHUFFLE = 5_000  # What the generator behind a pick costs.


def _choices(arguments: tuple[str, ...]) -> list[str]:
    """A lone argument is a list itself, parted by `::` or else by commas."""
    if len(arguments) != 1:
        return list(arguments) or [""]
    if "::" in arguments[0]:
        return [js.trim(item) for item in arguments[0].split("::")]
    return [js.trim(item).replace("\\,", ",") for item in re.split(r"(?<!\\),", arguments[0])]


def _random(expansion: "Expansion", *arguments: str) -> str:
    return expansion.scene.random.choice(_choices(arguments))


def _roll(expansion: "Expansion", formula: str) -> str:
    """`3d6+4`, `d20`, or a number of sides alone. Anything else gives nothing."""
    formula = re.sub(r"\A(?=[0-9]+\Z)", "d", formula)
    parts = re.fullmatch(r"(?ai)([1-9]\d*)?d([1-9]\d{0,200})([+-]\d+)?", formula)
    if not parts:
        return ""
    count, sides, bonus = float(parts[1] or 1), float(parts[2]), float(parts[3] or 0)
    expansion.macros.budget.spend(_DIE * count)
    draw = expansion.scene.random.random
    return js.string(sum(1 + draw() * sides // 1 for _ in range(int(count))) + bonus)


def _pick(expansion: "Expansion", *arguments: str) -> str:
    """The choice follows from the chat, the text and the place in it, as SillyTavern's does."""
    scene, choices = expansion.scene, _choices(arguments)
    chat = scene.chat_metadata.get("chat_id_hash")
    if not isinstance(chat, (int, float)):
        chat = js.string_hash(js.string(scene.chat_metadata.get("main_chat") or scene.seed))
    reroll = scene.chat_metadata.get("pick_reroll_seed")
    parts = [chat, expansion.text_hash, expansion.origin, *([reroll] if reroll else [])]
    expansion.macros.budget.spend(_SHUFFLE)
    return choices[int(_fraction(js.string_hash("-".join(map(js.string, parts)))) * len(choices))]


def _fraction(seed: int) -> float:
    """The first number of the seedrandom generator: RC4 keyed by the digits, less 256 bytes."""
    key, box, j = str(seed).encode(), list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) % 256
        box[i], box[j] = box[j], box[i]
    stream, j = bytearray(), 0
    for step in range(1, 256 + 7):
        i = step % 256
        j = (j + box[i]) % 256
        box[i], box[j] = box[j], box[i]
        stream.append(box[(box[i] + box[j]) % 256])
    return int.from_bytes(stream[256:]) / (1 << 48)


ROWS = {
    "random": Macro(_random, 0, ANY, varies=True),
    "roll": Macro(_roll, 1, varies=True),
    "pick": Macro(_pick, 0, ANY),
}
