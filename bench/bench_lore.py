"""Lore: a whole `tav` process against SillyTavern's scan alone, growth with size, and start-up."""

import json
from collections.abc import Container, Iterator
from pathlib import Path
from random import Random
from typing import Any

import tavern
from harness import FLOOR, ROOT, TAV, Bench, Job, Row, faster, race, within

_TARGETS = {"bench-lore-100": None, "bench-lore-1000": 4, "bench-lore-5000": 20}
_SMALL, _LARGE = 5_000, 50_000
_HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 3500)]
_SYLLABLES = [first + second for first in "bcdfghjklmnprstvwz" for second in "aeiou"]
# Language: (what words are made of, how many to a word, what stands between words).
_LANGUAGES = {"English": (_SYLLABLES, (4, 5), " "), "Chinese": (_HAN, (3, 4), "")}


def rows(bench: Bench) -> Iterator[Row]:
    card = ROOT / "examples" / "mira.png"
    small = bench.job(TAV, "lore", "trigger", "--card", card, "--text", "Who keeps the lighthouse?")
    yield bench.over_floor("lore trigger, a small card", small, 1.5)
    yield from _against_tavern(bench)
    for language in _LANGUAGES:
        jobs = [
            # A few more may fire by chance, where words run together.
            _trigger(bench, _scene(size, language), range(size // 50, size // 45))
            for size in (_LARGE, _SMALL)
        ]
        name = f"lore trigger, {_LARGE:,} entries, {language} keys"
        yield within(name, *race(*jobs, runs=3), f"{_SMALL:,} entries", _LARGE / _SMALL)
    yield from _other_commands(bench)


def _other_commands(bench: Bench) -> Iterator[Row]:
    """Each on a usual input against the start-up floor, and on ten times as much against that."""
    usual, tenfold = (_commands(bench, size) for size in (500, 5_000))
    for name in usual:
        small, large, floor = race(usual[name], tenfold[name], bench.job(*FLOOR), runs=3)
        yield within(name.format(500), small, floor, "start-up floor", None)
        yield within(name.format(5_000), large, small, "a tenth of it", 10)


def _commands(bench: Bench, size: int) -> dict[str, Job]:
    def file(name: str, content: Any) -> Path:
        path = bench.folder / f"{size}-{name}.json"
        path.write_text(json.dumps(content), encoding="utf-8")
        return path

    scene = _scene(size, "English")
    book = scene["books"][0]["book"]
    paths = {"scene": file("scene", scene), "book": file("book", book)}
    tests = [{"text": e["key"][0], "fires": e["uid"]} for e in list(book["entries"].values())[:20]]
    suite = file("tests", {"books": str(paths["book"]), "tests": tests})
    line = "{{char}} waits... {{if {{.n > 2}}}}{{.n = 0}}{{else}}{{.n++}}{{/if}}\n"
    script = {"findRegex": r"/(\w+)\.{3}/g", "replaceString": "$1, {{user}}", "placement": [2]}
    text = file("text", {"text": line * size, "scripts": [script]})
    commands = {
        "lore trigger --explain, {:,} entries": ("--scene", paths["scene"]),
        "lore stats, 100 turns, {:,} entries": ("--scene", paths["scene"]),
        "lore test, 20 tests, {:,} entries": (suite,),
        "lore lint, {:,} entries": (paths["book"],),
        "lore graph, {:,} entries": (paths["book"],),
        "macro expand, {:,} lines": ("--scene", text),
        "regex apply, {:,} lines": ("--scene", text),
    }
    return {
        name: bench.job(TAV, *name.partition(",")[0].split(), *arguments)
        for name, arguments in commands.items()
    }


def _against_tavern(bench: Bench) -> Iterator[Row]:
    cases = [case for name, case in tavern.workloads().items() if name in _TARGETS]
    cases.append(_scene(_SMALL, "Chinese"))
    theirs = tavern.timings(cases)
    for case in cases if theirs else []:
        peer = theirs[case["id"]]
        [ours] = race(_trigger(bench, case, [peer["activated"]]), runs=9)
        size = len(case["books"][0]["book"]["entries"])
        name = f"lore trigger, {size:,} entries" + ", Chinese keys" * (case["id"] not in _TARGETS)
        yield faster(name, ours, peer["ms"] / 1000, tavern.PEER, _TARGETS.get(case["id"]))


def _trigger(bench: Bench, scene: dict[str, Any], activated: Container[int]) -> Job:
    """The job of scanning a scene, once it is seen to do the work that is expected."""
    path = bench.folder / f"{scene['id']}.json"
    path.write_text(json.dumps(scene, ensure_ascii=False), encoding="utf-8")
    command = (TAV, "lore", "trigger", "--scene", path)
    assert len(json.loads(bench.run(command, keep=True))["activated"]) in activated
    return bench.job(*command)


def _scene(size: int, language: str) -> dict[str, Any]:
    """Five keys to an entry. One entry in a hundred fires from the chat, and pulls in another."""
    rng, (letters, lengths, space) = Random(size), _LANGUAGES[language]

    def words(count: int) -> list[str]:
        return ["".join(rng.choices(letters, k=rng.choice(lengths))) for _ in range(count)]

    distinct = list(dict.fromkeys(words(6 * size + 2000)))
    common, keys = distinct[:2000], distinct[2000:]

    def prose(count: int) -> str:
        return space.join(rng.choices(common, k=count))

    entries = [
        {"uid": uid, "key": keys[5 * uid : 5 * uid + 5], "content": prose(50), "position": uid % 2}
        | {"order": rng.randint(1, 200), "selective": True, "keysecondary": []}
        for uid in range(size)
    ]
    chat = [{"name": "Sam", "is_user": bool(n % 2), "mes": prose(60)} for n in range(200)]
    for uid in range(0, size, 100):
        rng.choice(chat[-10:])["mes"] += " " + rng.choice(entries[uid]["key"])
        entries[uid]["content"] += " " + rng.choice(entries[uid + 1]["key"])
    book = {"entries": {str(entry["uid"]): entry for entry in entries}}
    return {
        "id": f"{language}-{size}",
        "kind": "lore",
        "chat": chat,
        "books": [{"scope": "global", "name": "Atlas", "book": book}],
        "settings": {"world_info_depth": 10, "world_info_budget": 100},
        "max_context": 1_000_000,
    }
