"""Digests of dsh logs: speed, memory and start-up. Masking: speed and both kinds of error."""

import json
import random
import shutil
import sys
import uuid
from pathlib import Path

import zstandard

from harness import ROOT, SHARED, TAV, Row, faster, race, under, within
from tavkit.dsh.logs import project_name
from tavkit.masking import mask

sys.path.append(str(ROOT / "tests"))
from made_up_secrets import WORDS, errors

MB = 1_000_000
PEER = """
import glob, io, json, sys, zstandard
for path in glob.glob(sys.argv[1] + "/sessions/*/*/*.zstd"):
    with open(path, "rb") as file:
        reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        for line in io.BufferedReader(reader, 1 << 20):
            json.loads(line)
"""


class Writer:
    """Logs in the proportions of real ones: about half tool results, and a frame for each batch."""

    def __init__(self):
        self.random = random.Random(7)
        self.compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)
        self.words = [a + b[:3] for a in WORDS for b in WORDS]
        self.seq = 0

    def text(self, words):
        return " ".join(self.random.choices(self.words, k=words))

    def frame(self, *events):
        rows = []
        for kind, data in events:
            self.seq += 1
            rows.append({"type": kind, "seq": self.seq, "time": 1767261600000, "data": data})
        return self.pack(rows)

    def pack(self, rows):
        data = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()
        return self.compressor.compress(data), len(data)

    def message(self, text, **more):
        name = str(uuid.UUID(int=self.random.getrandbits(128)))
        return {"content": [{"type": "text", "text": text}], "id": name, **more}

    def opening(self):
        tools = [{"name": word, "description": self.text(80)} for word in WORDS[:30]]
        header = {"config": {"provider": "p", "model": "m"}, "tools": tools}
        return self.frame(
            ("system/message", {"message": self.message(self.text(700))}),
            ("request/header", {"header": header}),
            ("session/title", {"title": self.text(4)}),
        )

    def turn(self, version):
        prompt = self.message(self.text(30), source={"kind": "user"})
        frames = [
            self.frame(
                ("turn/start", {}), ("agent/inbox/spliced", prompt), ("user/message", prompt)
            )
        ]
        for _ in range(3):
            said = self.text(40)
            blocks = [{"type": "block-start", "index": n, "blockType": "text"} for n in range(8)]
            stream = [("assistant/chunk", {"chunk": block}) for block in blocks]
            stream.append(("text-chunks", {"dt": [1] * 120, "texts": self.text(120).split()}))
            message = {"message": self.message(said)}
            inner = {"stream": [{"type": kind, **data} for kind, data in stream]}
            answer = (
                [("assistant/message", message | inner)]
                if version
                else [*stream, ("assistant/message", message)]
            )
            call = ("tool/call", {"callId": "c", "name": "read", "arguments": self.text(10)})
            result = self.message("\n".join(self.text(8) for _ in range(70)))
            frames.append(self.frame(("step/start", {}), *answer, call))
            frames.append(self.frame(("tool/result", {"message": result}), ("step/end", {})))
        frames.append(self.frame(("turn/end", {"reason": {"kind": "completed"}})))
        return frames

    def body(self, version, turns):
        frames = [self.opening(), *(frame for _ in range(turns) for frame in self.turn(version))]
        return b"".join(frame for frame, _ in frames), sum(size for _, size in frames)

    def home(self, home, *, turns, sessions=1, megabytes=None, repeat=1):
        """Write v0 and v3 logs in turn, so many of them or so much."""
        bodies = {version: self.body(version, turns) for version in (3, 0)}
        if megabytes:
            sessions = 2 * megabytes * MB // sum(size for _, size in bodies.values()) + 1
        for number in range(sessions):
            version, name, cwd = (3, 0)[number % 2], f"session-{number}", f"/work/p{number % 20}"
            header = {"type": "session", "version": version, "id": name, "cwd": cwd}
            folder = home / "sessions" / project_name(cwd) / name
            folder.mkdir(parents=True)
            (folder / "session.lock").touch()
            with open(folder / f"session{'.v3' * bool(version)}.jsonl.zstd", "wb") as file:
                file.write(self.pack([header | {"createdAt": 1767261600000}])[0])
                file.writelines([bodies[version][0]] * repeat)
        return str(home)


def against_peer(bench, name, home, command="dream digest --all", least=3):
    ours = bench.job(TAV, *command.split(), DSH_HOME=home)
    times = race(ours, bench.job(sys.executable, "-c", PEER, home))
    return faster(f"{command}, {name}", *times, "zstandard + json.loads", least)


def journal_rows(bench, writer):
    for count in (1000, 10_000):
        folder = bench.folder / f"journal-{count}"
        folder.mkdir()
        with open(folder / "dreams.jsonl", "w") as file:
            for _ in range(count):
                lessons = [writer.text(9) for _ in range(4)]
                print(json.dumps({"reflection": writer.text(60), "lessons": lessons}), file=file)
        for command in ("journal -n 3", f"recall {writer.text(1)}", "bridge AGENTS.md"):
            ours = bench.job(TAV, "dream", *command.split(), "--journal-dir", folder)
            name = f"dream {command.split()[0]}, {count:,} dreams"
            yield bench.over_floor(name, ours, None, runs=3)


def real_texts():
    """Lines that other people wrote, with next to no secrets in them."""
    library = Path(json.__file__).parents[1]
    sources = [*library.glob("*.py"), *library.glob("[a-r]*/*.py")]
    code = (line for path in sources for line in path.read_text("utf-8", "replace").splitlines())
    yield "Python's library", set(code)
    yield "paths", set(map(str, library.glob("*/*/*")))
    if talks := list(SHARED.glob("data/locomo/*/turns.jsonl")):
        turns = (json.loads(line) for path in talks for line in path.read_bytes().splitlines())
        yield "LoCoMo's dialogue", {turn["text"] for turn in turns}


def masking_rows():
    missed, spoiled = errors(mask, seed=2027, rounds=1000)
    for name, found in (("secrets missed", missed), ("harmless texts changed", spoiled)):
        count = sum(map(len, found.values()))
        yield Row(f"masking: {name}", "", "", f"{count} of {1000 * len(found):,}")
    for name, lines in real_texts():
        count = sum(mask(line) != line for line in lines)
        yield Row(f"masking: lines changed in {name}", "", "", f"{count} of {len(lines):,}")
    hostile = 'password="token=“a://a: --secret 密码是sk-' + "a" * 35 + "bcdfgh-"
    small, large = race(lambda: mask(hostile * 2000), lambda: mask(hostile * 20_000), runs=3)
    yield within("masking: ten times as much hostile text", large, small, "a tenth", 12)
    writer = Writer()
    turns = [writer.text(15) for _ in range(50_000)]
    [time_s] = race(lambda: list(map(mask, turns)), runs=3)
    yield Row("masking: a plain turn", f"{time_s / len(turns) * 1e6:.1f} µs", "", "")


def rows(bench):
    writer, folder = Writer(), bench.folder
    home = writer.home(folder / "ten", turns=3, sessions=10)
    ours = bench.job(TAV, "dream", "digest", DSH_HOME=home)
    yield bench.over_floor("dream digest, ten small logs", ours, 2)

    home = writer.home(folder / "long", turns=50, megabytes=200)
    yield against_peer(bench, "200 MB of long sessions", home)
    for command in ("session list", "session cat --all"):
        yield against_peer(bench, "200 MB of long sessions", home, command, None)
    home = writer.home(folder / "short", turns=3, megabytes=200)
    yield against_peer(bench, "200 MB of short sessions", home)
    size = writer.body(3, 200)[1]
    home = writer.home(folder / "one", turns=200, repeat=200 * MB // size + 1)
    yield against_peer(bench, "200 MB in one log", home)

    home = writer.home(folder / "huge", turns=200, repeat=1000 * MB // size + 1)
    for command in ("dream digest", "session cat"):
        peak = bench.peak_mb(TAV, *command.split(), "--all", DSH_HOME=home)
        yield under(f"{command}, memory with a 1 GB log", peak, 150, "MB")
    shutil.rmtree(home)

    home = writer.home(folder / "many", turns=1, sessions=5000)
    new = [TAV, "dream", "digest", "--new"]
    covers = [
        json.loads(line)["covers"] for line in bench.run(new, keep=True, DSH_HOME=home).splitlines()
    ]
    dreams = [
        {
            "reflection": writer.text(60),
            "lessons": [writer.text(8)],
            "covers": {k: v for c in covers[at : at + 50] for k, v in c.items()},
        }
        for at in range(0, len(covers), 50)
    ]
    (folder / "dreams.json").write_text(json.dumps(dreams))
    bench.run([TAV, "dream", "save", "dreams.json"], DSH_HOME=home)
    assert len(covers) == 5000 and not bench.run(new, keep=True, DSH_HOME=home)
    ours = bench.job(*new, DSH_HOME=home)
    yield bench.over_floor("dream digest --new, none of 5,000 sessions new", ours, 5, runs=10)

    yield from journal_rows(bench, writer)
    yield from masking_rows()
