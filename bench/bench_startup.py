"""The commands that scripts call in a loop, whole process, over `import click, orjson`."""

import shutil

from harness import ROOT, TAV

EXAMPLES = ROOT / "examples"
LOGS = 10


def rows(bench):
    card = EXAMPLES / "mira.png"
    dsh = bench.folder / "dsh"
    dsh.mkdir()
    shutil.copy(EXAMPLES / "dsh" / "settings.yaml", dsh)
    copy_logs(dsh / "sessions")
    bench.run([TAV, "memory", "ingest", EXAMPLES / "chat.jsonl"])
    assert bench.run([TAV, "dream", "digest", "--all"], keep=True).count(b"\n") == LOGS
    jobs = {
        "--help": (1.5, "--help"),
        "card import, one card": (1.5, "card", "import", card),
        "lore trigger, a small book": (1.5, "lore", "trigger", "--card", card, "--text", "lamp"),
        "memory search, a small store": (1.5, "memory", "search", "where is the cellar key?"),
        "dream digest, ten small logs": (2, "dream", "digest", "--all"),
        "prefs get": (2, "prefs", "get", "my-gateway"),
    }
    for name, (most, *args) in jobs.items():
        yield bench.over_floor(name, bench.job(TAV, *args), most, runs=60)


def copy_logs(target):
    """The example logs over and over, each copy under an id of its own."""
    source = EXAMPLES / "dsh" / "sessions"
    logs = sorted(source.glob("*/*/*.jsonl"))
    for number in range(LOGS):
        log = logs[number % len(logs)]
        name = f"{log.parent.name}-{number}"
        folder = target / log.parent.parent.name / name
        folder.mkdir(parents=True)
        (folder / log.name).write_text(log.read_text().replace(log.parent.name, name))
