"""Memory: how much evidence a search finds, and its speed up to a million turns."""

import itertools
import random
import sys
from datetime import datetime, timedelta
from statistics import mean

import orjson

from harness import ROOT, SHARED, TAV, Row, faster, race, seconds, under, within
from tavkit.recall.lexicon import COMMON_WORDS, STOP_WORDS
from tavkit.recall.rank import rank

sys.path.append(str(ROOT / "tests"))
from memory_talks import TALKS, read_talk

MEMORY = (TAV, "memory")
PEER = (sys.executable, ROOT / "bench/memory_peers.py")
MINILM = "Xenova/all-MiniLM-L6-v2"

# Words are used as often as Zipf's law has it, and the commonest are the real ones.
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
ENGLISH = [word for some in (STOP_WORDS, COMMON_WORDS) for word in sorted(some) if word.isascii()]
ENGLISH += map("".join, itertools.islice(itertools.product(SYLLABLES, repeat=3), 0, None, 5))
CHINESE = [chr(0x4E00 + n % 3001) + chr(0x4E00 + n * n % 2999) for n in range(20_000)]
QUESTION = f"When did Ann {ENGLISH[200]} the {ENGLISH[400]} {ENGLISH[2000]} in May 2021?"


def rows(bench):
    yield from found_in_talks(bench)
    if (SHARED / "data/locomo").is_dir():
        yield from found_in_locomo(bench)
    for count in (1000, 100_000, 1_000_000):
        write_turns(bench.folder / f"{count}.jsonl", count, ENGLISH, " ")
    yield from small(bench)
    yield from large(bench)
    yield from huge(bench)
    yield from chinese(bench)


def found_in_talks(bench):
    for path in TALKS:
        turns, questions = read_talk(path)
        ours = recall(questions, searched(bench, path.stem, turns, questions), 5)
        plain = recall(questions, plainly_ranked(turns, questions), 5)
        yield points(
            f"Recall@5, {path.stem}, {len(questions)} questions", ours, plain, "plain BM25"
        )


def found_in_locomo(bench):
    asked, plain, by_words, hybrid = [], [], [], []
    for folder in sorted((SHARED / "data/locomo").glob("*/")):
        turns, questions = (read(folder / f"{name}.jsonl") for name in ("turns", "questions"))
        asked += questions
        plain += plainly_ranked(turns, questions)
        by_words += searched(bench, folder.name, turns, questions)
        hybrid += searched(bench, folder.name, turns, questions, TAV_EMBED_MODEL=MINILM)
    ours, both = recall(asked, by_words, 10), recall(asked, hybrid, 10)
    row = points("Recall@10, LoCoMo", ours, recall(asked, plain, 10), "plain BM25")
    yield row._replace(target="≥ 80%", met=ours >= 80)
    row = points("Recall@10, LoCoMo, hybrid", both, ours, "words alone")
    yield row._replace(target="≥ 1.5 points", met=both - ours >= 1.5)


def small(bench):
    bench.run([*MEMORY, "ingest", "1000.jsonl"], TAV_HOME="1000")
    search = bench.job(*MEMORY, "search", QUESTION, TAV_HOME="1000")
    yield bench.over_floor("memory search, 1,000 turns", search, 1.5)
    for count in (1000, 100_000):
        ours = bench.job(*MEMORY, "rank", QUESTION, f"{count}.jsonl", "-k", 10)
        theirs = bench.job(*PEER, "rank_bm25", f"{count}.jsonl", QUESTION)
        yield faster(
            f"memory rank, {count:,} records", *race(ours, theirs, runs=2), "rank-bm25", None
        )


def large(bench):
    yield ingest(bench, 100_000)
    bench.run([*PEER, "bm25s_index", "100000.jsonl", "bm25s"])
    search = bench.job(*MEMORY, "search", QUESTION, TAV_HOME="100000")
    for peer, job, least, runs in (
        ("rank-bm25", bench.job(*PEER, "rank_bm25", "100000.jsonl", QUESTION), 20, 3),
        ("bm25s, saved index", bench.job(*PEER, "bm25s_search", "bm25s", QUESTION), 3, 10),
    ):
        yield faster("memory search, 100,000 turns", *race(search, job, runs=runs), peer, least)


def huge(bench):
    yield ingest(bench, 1_000_000)
    long = " ".join(random.Random(2).choices(ENGLISH, cum_weights=zipf(ENGLISH), k=200))
    for name, command, most in (
        ("search", ("search", QUESTION), 2.5),
        ("search of 200 words", ("search", long), 2.5),
        (
            "search with filters",
            ("search", QUESTION, "--speaker", "Bo", "--since", "2022-01-01"),
            None,
        ),
        ("recall", ("recall", QUESTION), None),
        ("status", ("status",), None),
    ):
        name = f"memory {name}, 1,000,000 turns"
        yield bench.over_floor(name, bench.job(*MEMORY, *command, TAV_HOME="1000000"), most, 15)
        if most:
            yield under(
                f"{name}, peak", bench.peak_mb(*MEMORY, *command, TAV_HOME="1000000"), 100, "MB"
            )

    ids = itertools.count()

    def add_one(home):
        turn = {"id": next(ids), "session": "new", "speaker": "Ann", "text": long[:130]}
        write(bench.folder / "one.jsonl", [turn])
        bench.run([*MEMORY, "ingest", "one.jsonl"], TAV_HOME=home)

    times = race(lambda: add_one("1000000"), lambda: add_one("1000"), runs=20)
    yield within("Add one turn to 1,000,000", *times, "to 1,000", 1.25)
    homes = ("1000000", "100000")
    times = [seconds(bench.job(*MEMORY, "forget", "t7", TAV_HOME=home)) for home in homes]
    yield within("memory forget, 1,000,000 turns", *times, "at 100,000", None)


def chinese(bench):
    write_turns(bench.folder / "chinese.jsonl", 100_000, CHINESE, "")
    bench.run([*MEMORY, "ingest", "chinese.jsonl"], TAV_HOME="chinese")
    query = f"{CHINESE[3]}的{CHINESE[40]}是什么时候{CHINESE[500]}的？"
    search = bench.job(*MEMORY, "search", query, TAV_HOME="chinese")
    yield bench.over_floor("memory search, 100,000 Chinese turns", search, None, 15)


def ingest(bench, count):
    ours = seconds(bench.job(*MEMORY, "ingest", f"{count}.jsonl", TAV_HOME=str(count)))
    theirs = seconds(bench.job(*PEER, "fts5_ingest", f"{count}.jsonl", f"{count}.fts5"))
    return within(f"memory ingest, {count:,} turns", ours, theirs, "SQLite FTS5", 3)


def searched(bench, name, turns, questions, **env):
    """The refs of each question's hits, from a store that holds just these turns."""
    env["TAV_HOME"] = f"recall-{name}"
    write(bench.folder / "turns.jsonl", turns)
    write(bench.folder / "queries.jsonl", ({"query": one["question"]} for one in questions))
    bench.run([*MEMORY, "ingest", "turns.jsonl"], **env)
    if "TAV_EMBED_MODEL" in env:
        bench.run([*MEMORY, "embed"], **env)
    lines = bench.run([*MEMORY, "search", "--queries", "queries.jsonl"], keep=True, **env)
    return [[hit["ref"] for hit in orjson.loads(line)["hits"]] for line in lines.splitlines()]


def plainly_ranked(turns, questions):
    """rank-bm25 with our own terms and stop words, so that only the ranking differs."""
    texts = [f"{turn['speaker']}: {turn['text']}" for turn in turns]
    return [[turns[at]["id"] for at, _ in rank(one["question"], texts, 10)] for one in questions]


def recall(questions, answers, k):
    pairs = zip(questions, answers, strict=True)
    return 100 * mean(mean(id in refs[:k] for id in set(q["evidence"])) for q, refs in pairs)


def points(name, ours, theirs, peer):
    return Row(name, f"{ours:.1f}%", f"{peer}: {theirs:.1f}%", f"{ours - theirs:+.1f} points")


def write_turns(path, count, vocabulary, space):
    """Turns of 25 words, 25 to a session, a minute and a half apart."""
    dice, weights, start = random.Random(1), zipf(vocabulary), datetime(2021, 5, 1)
    turns = (
        {
            "id": f"t{n}",
            "session": n // 25,
            "speaker": ("Ann", "Bo")[n % 2],
            "time": start + timedelta(seconds=90 * n),
            "text": space.join(dice.choices(vocabulary, cum_weights=weights, k=25)),
        }
        for n in range(count)
    )
    write(path, turns)


def zipf(vocabulary):
    return list(itertools.accumulate(1 / n for n in range(1, len(vocabulary) + 1)))


def read(path):
    return [orjson.loads(line) for line in path.read_bytes().splitlines()]


def write(path, records):
    with path.open("wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in records)
