"""Edit any YAML text. The last four bytes choose the edit; it is made exactly or refused."""

import json
import random
from contextlib import suppress
from pathlib import Path

from tavkit.base.errors import TavError
from tavkit.base.text import decode
from tavkit.prefs.spans import load
from tavkit.prefs.splice import rewrite
from tavkit.prefs.values import Tagged, walk

SAMPLES = Path(__file__).parents[1] / "prefs" / "samples"
TEXTS = [
    b"- id: a\r\n  config: {x: !!js f('y'), z: [1, 2,]}  # c\r\n",
    b"---\na: |+\n  text\n\nb: >-\n  more\n? c\n: &d [e: f]\ng: *d\n...\n",
    b'{"a": {b, c: "d\n  e"}, # f\n "g": []}',
    b"a:\n- - 1\n  - 'two\n    lines'\n-\n- &x\n  k: plain\n    goes on\n- *x\n",
]
SEEDS = [text + b"seed" for text in (*TEXTS, *map(Path.read_bytes, sorted(SAMPLES.iterdir())))]
SEEDS.append(b"# Three chan:\n- \r 1*  - -{ a:\n- - 1+  - -o a:Bus")
VALUES = [None, True, 3, "off", "4.5", "a: b #c", "x\ny", Tagged("f(1, 2)"), [], {}, [{"k": [1]}]]


def run(data: bytes) -> None:
    with suppress(TavError):
        edit(data)


def edit(data):
    text, dice = decode(data[:-4]), random.Random(data[-4:])
    value = load(text)
    holders = [item for _, item in walk(value, ()) if isinstance(item, dict | list)]
    assert rewrite(text, value) == text
    if not holders:
        return
    holder, new = dice.choice(holders), dice.choice(VALUES)
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    action = dice.choice(["add", "set", "remove"]) if keys else "add"
    if action == "remove":
        del holder[dice.choice(keys)]
    elif action == "set":
        holder[dice.choice(keys)] = new
    elif isinstance(holder, dict):
        holder["new"] = new
    else:
        holder.insert(dice.randint(0, len(holder)), new)
    result = load(rewrite(text, value))
    assert json.dumps(result, sort_keys=True) == json.dumps(value, sort_keys=True)
