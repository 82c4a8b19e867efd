"""Preferences and the model client: against the start-up floor, ruamel.yaml and OpenAI's SDK."""

import sys
import time

from harness import ROOT, TAV, faster, race, within

sys.path.append(str(ROOT / "tests"))

from dsh_logs import SessionLog
from mock_model import MockModel, reply

CHANNEL = """\
    channel-{n}:   # A comment that must stay.
      api: openai-completions
      baseURL: {url}
      apiKeyEnv: BENCH_KEY
      retryPolicy: {{ mode: normal, maxRetries: 2 }}
      models:
"""
MODEL = """\
        - id: model-{n}
          contextWindow: 131072
          reasoningEfforts: {{ off: null, low: low, high: high, max: xhigh }}
"""
ROUND_TRIP = """\
import os, sys
from ruamel.yaml import YAML
yaml = YAML()
yaml.preserve_quotes = True
with open(path := sys.argv[1]) as file:
    settings = yaml.load(file)
settings["llm-pi-ai"]["providers"]["channel-0"]["retryPolicy"]["maxRetries"] += 1
with open(path + ".tmp", "w") as file:
    yaml.dump(settings, file)
os.replace(path + ".tmp", path)
"""
SDK = """\
import sys
from openai import OpenAI
client = OpenAI(base_url=sys.argv[1], api_key="made-up")
said = [{"role": "user", "content": "Hello"}]
chunks = client.chat.completions.create(model="model-0", messages=said, stream=True)
print("".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices))
"""


def write_settings(bench, url, channels, models):
    listed = "".join(MODEL.format(n=n) for n in range(models))
    text = "".join(CHANNEL.format(n=n, url=url) + listed for n in range(channels))
    text = f"llm-pi-ai:\n  providers:\n{text}"
    text += "agent-default-model: { provider: channel-0, model: model-0 }\n"
    (bench.folder / "dsh").mkdir(exist_ok=True)
    for path in ("dsh/settings.yaml", "peer.yaml"):
        (bench.folder / path).write_text(text)


def editing(bench, name, least):
    counts = iter(range(3, 1000))  # Each run has something to write.

    def ours():
        bench.run([TAV, "prefs", "set", "channel-0", "--retries", next(counts)])

    times = race(ours, bench.job(sys.executable, "-c", ROUND_TRIP, "peer.yaml"))
    return faster(f"prefs set, {name}", *times, "ruamel.yaml round trip", least)


def rows(bench):
    bench.env["BENCH_KEY"] = "made-up"
    with MockModel() as mock:
        write_settings(bench, mock.url, 40, 25)
        yield editing(bench, "1,000 models", 2)
        yield bench.over_floor("prefs list, 1,000 models", bench.job(TAV, "prefs", "list"), None, 5)
        write_settings(bench, mock.url, 10, 10)
        yield editing(bench, "100 models", None)
        write_settings(bench, mock.url, 3, 2)
        yield editing(bench, "6 models", None)
        yield bench.over_floor("prefs get", bench.job(TAV, "prefs", "get"), 2)

        for chunks in (200, 20_000):
            mock.default = reply("a word " * chunks)
            sdk = bench.job(sys.executable, "-c", SDK, mock.url)
            times = race(bench.job(TAV, "model", "send", "Hello"), sdk, runs=3)
            yield faster(f"model send, {chunks:,} chunks", *times, "openai SDK", 2)

    for number in range(300):
        log = SessionLog(bench.folder / "dsh", f"session-{number}", start=(number + 1) * 10**6)
        log.use(f"channel-{number % 3}", "model-1", "low")
        for _ in range(10):
            log.turn("A question. " * 20, "An answer. " * 100, tools=["bash"], result="x " * 2000)
    # As in real use, the newest choice is later than the last write to the other logs.
    latest = SessionLog(bench.folder / "dsh", "session-latest", start=int(time.time() * 1000))
    latest.use("channel-0", "model-1", "low")
    latest.turn("A question.", "An answer.")
    use, learn = bench.job(TAV, "prefs", "use", "channel-1"), bench.job(TAV, "prefs", "learn")
    yield within(
        "prefs use, 300 logs seen", *race(use, learn), "prefs learn, which reads all", None
    )
