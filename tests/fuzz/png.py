"""A PNG is refused, or it gives a card that survives being written and read again."""

import io
import json
import zlib

import card_making as made
from tavkit.base.errors import TavError, ignore, naming
from tavkit.cards import png, reading, writing

_CARD = made.card(description="", character_book=made.book(made.entry()))
_WITH_ASSET = made.card(description="", assets=[made.asset("glad", "__asset:1")])
_PICTURE = made.image(size=(1, 1))
# Without base64, a changed byte is a changed letter of the JSON.
_CHUNKS = [
    [made.text("ccv3", _CARD), made.text("chara", _CARD)],
    [made.chunk(b"tEXt", b"chara\0" + json.dumps(_CARD).encode())],
    [made.chunk(b"zTXt", b"chara\0\0" + zlib.compress(made.encoded(_CARD)))],
    [made.chunk(b"iTXt", b"ccv3\0\0\0\0\0" + json.dumps({"name": "A", "first_mes": ""}).encode())],
    [
        made.chunk(b"tEXt", b"ccv3\0" + json.dumps(_WITH_ASSET).encode()),
        made.chunk(b"tEXt", b"chara-ext-asset_:1\0aGk="),
    ],
]
SEEDS = [made.png(*chunks, picture=_PICTURE) for chunks in _CHUNKS]


def run(data):
    stream, copy = io.BytesIO(data), io.BytesIO()
    if not data or reading.container_of(stream) != "png":
        return
    try:
        with naming():
            package = png.read(stream, ignore)
            png.check(stream, ignore)
            writing.rewrite(copy, package, lambda: data, ignore)
    except TavError:
        return
    assert png.read(copy, ignore).card["data"] == package.card["data"]
