"""Cards: a library against PyPI's tavern-card, memory, growth with size, and start-up."""

import base64
import json
import shutil
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from harness import ROOT, TAV, Bench, Row, faster, race, under, within

_LIBRARY, _DEDUPED, _ARCHIVE_MB = 2_000, 10_000, 400
_SYLLABLES = [first + second for first in "bcdfghklmnprstvw" for second in "aeiou"]
_WORDS = ["".join(Random(n).choices(_SYLLABLES, k=1 + n % 4)) for n in range(20_000)]
_PEER = """
import json, pathlib, sys, tavern_card
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    print(json.dumps(tavern_card.parse_png_card(path.read_bytes()), ensure_ascii=False))
"""

Card = dict[str, Any]


def rows(bench: Bench) -> Iterator[Row]:
    one = bench.job(TAV, "card", "import", ROOT / "examples" / "mira.png")
    yield bench.over_floor("card import, one card", one, 1.5)
    yield from _library(bench)
    yield from _archive(bench)
    yield from _dedupe(bench)
    yield from _growth(bench)


def _library(bench: Bench) -> Iterator[Row]:
    """The peer reads whole files. It is much faster when they are all of one size, so both run."""
    cards = [_card(seed) for seed in range(_LIBRARY)]
    # As in real libraries, sizes vary, and most portraits have their pixels in one chunk.
    varied = [_picture(1 + n * 3 % 7, chunk=2**30 if n % 4 else 8192) for n in range(28)]
    for name, pictures in (
        ("of 1 MB on average", varied),
        ("of exactly 1 MB, in small chunks", [_picture(4)]),
    ):
        folder = _shelf(bench.folder / "library", cards, *pictures)
        ours, theirs = (TAV, "card", "import", folder), (sys.executable, "-c", _PEER, folder)
        for command in (ours, theirs):
            read = [json.loads(line) for line in bench.run(command, keep=True).splitlines()]
            assert [c["data"]["first_mes"] for c in read] == [c["data"]["first_mes"] for c in cards]
        name = f"card import, {_LIBRARY:,} PNG cards {name}"
        yield faster(name, *race(bench.job(*ours), bench.job(*theirs)), "tavern-card", 4)
        if pictures is varied:
            tenth = bench.peak_mb(TAV, "card", "import", *sorted(folder.iterdir())[::10])
            more = max(0, bench.peak_mb(*ours) - tenth)
            yield under(f"{name}: memory beyond that for a tenth of them", more, 5, "MB")
        shutil.rmtree(folder)


def _archive(bench: Bench) -> Iterator[Row]:
    """A quarter of it is one film, and the rest is sprites of 1 MB."""
    rng, card, picture = Random(0), _card(0), _picture(4)
    sprites = {f"sprite-{n}.png": picture for n in range(_ARCHIVE_MB * 3 // 4)}
    members = {"main.png": picture, **sprites, "film.mp4": rng.randbytes(_ARCHIVE_MB * 2**18)}
    card["data"]["assets"] = [
        {"type": "emotion" if n else "icon", "uri": f"embeded://{name}", "name": name[:-4]}
        | {"ext": name[-3:]}
        for n, name in enumerate(members)
    ]
    with zipfile.ZipFile(bench.folder / "large.charx", "w") as archive:
        for name, data in {"card.json": json.dumps(card).encode(), **members}.items():
            archive.writestr(name, data)
    for target in ("charx", "png"):
        peak = bench.peak_mb(TAV, "card", "export", "large.charx", "-o", f"out.{target}")
        written = bench.folder / f"out.{target}"
        assert written.stat().st_size > 0.95 * _ARCHIVE_MB * 2**20
        written.unlink()
        yield under(f"card export, {_ARCHIVE_MB} MB CHARX to {target.upper()}", peak, 150, "MB")


def _dedupe(bench: Bench) -> Iterator[Row]:
    """Of every ten cards, one is a copy and one a later version."""
    cards = []
    for seed in range(_DEDUPED):
        card = _card(seed - seed % 10 if seed % 10 in (8, 9) else seed)
        if seed % 10 == 9:
            card["data"]["description"] += " " + _prose(Random(seed), 40)
        cards.append(card)
    jobs, picture = [], _picture(0)
    for count in (_DEDUPED, _DEDUPED // 10):
        folder = _shelf(bench.folder / f"dedupe-{count}", cards[:count], picture)
        jobs.append(bench.job(TAV, "card", "dedupe", folder))
        groups = bench.run((TAV, "card", "dedupe", folder), keep=True).splitlines()
        kinds = [json.loads(line)["kind"] for line in groups]
        assert kinds == ["duplicate"] * (count // 10) + ["version"] * (count // 10)
    name = f"card dedupe, {_DEDUPED:,} cards"
    yield within(name, *race(*jobs, runs=1), f"{_DEDUPED // 10:,} cards", 10)
    peak = bench.peak_mb(TAV, "card", "dedupe", f"dedupe-{_DEDUPED}")
    yield under(f"{name}: memory", peak, 150, "MB")


def _growth(bench: Bench) -> Iterator[Row]:
    sizes, picture = (3_000, 300), _picture(4)
    for size in sizes:
        _shelf(bench.folder / str(size), [_card(0, size)], picture)
    for command, *options in (
        ("lint",),
        ("show", "--full"),
        ("patch", "--set", "tags+=x", "--in-place"),
        ("export", "--to", "charx"),
        ("unpack", "-o", "{}-folder", "--force"),
        ("render",),
    ):
        jobs = [
            bench.job(TAV, "card", command, f"{size}/00000.png", *(o.format(size) for o in options))
            for size in sizes
        ]
        name = f"card {command}, {sizes[0]:,} lore entries"
        yield within(name, *race(*jobs, runs=3), f"{sizes[1]} entries", 10)


def _card(seed: int, entries: int = 8) -> Card:
    """About 10 KB of JSON."""
    rng = Random(seed)
    lore = [
        {"keys": rng.choices(_WORDS, k=3), "content": _prose(rng, 70), "extensions": {}}
        | {"enabled": True, "insertion_order": 100, "use_regex": False}
        for _ in range(entries)
    ]
    lengths = {"description": 400, "personality": 20, "scenario": 40, "first_mes": 150}
    lengths |= {"name": 2, "mes_example": 150, "creator_notes": 20, "creator": 1}
    data: Card = {key: _prose(rng, length) for key, length in lengths.items()}
    data |= dict.fromkeys(("system_prompt", "post_history_instructions", "character_version"), "")
    data |= {"alternate_greetings": [], "group_only_greetings": [], "tags": [], "extensions": {}}
    data["character_book"] = {"entries": lore, "extensions": {}}
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data}


def _prose(rng: Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS, k=words))


def _shelf(folder: Path, cards: list[Card], *pictures: bytes) -> Path:
    """PNG cards as SillyTavern writes them, with `chara` and `ccv3`."""
    folder.mkdir()
    for number, card in enumerate(cards):
        labelled = {
            b"chara": card | {"spec": "chara_card_v2", "spec_version": "2.0"},
            b"ccv3": card,
        }
        texts = (
            key + b"\0" + base64.b64encode(json.dumps(c).encode()) for key, c in labelled.items()
        )
        chunks = b"".join(_chunk(b"tEXt", text) for text in texts)
        picture = pictures[number % len(pictures)]
        (folder / f"{number:05}.png").write_bytes(picture[:-12] + chunks + picture[-12:])
    return folder


def _picture(quarters: int, chunk: int = 8192) -> bytes:
    """Noise of so many quarters of a megabyte."""
    width, height = 480, 1 + 182 * quarters
    rng, header = Random(0), _chunk(b"IHDR", struct.pack(">II5B", width, height, 8, 2, 0, 0, 0))
    pixels = zlib.compress(b"".join(b"\0" + rng.randbytes(3 * width) for _ in range(height)), 1)
    chunks = (_chunk(b"IDAT", pixels[at : at + chunk]) for at in range(0, len(pixels), chunk))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
