"""Building prompts: speed against SillyTavern, and the share of a request that a cache can hold."""

import json
import os
import random
import statistics
from itertools import pairwise

import tavern
from harness import ROOT, TAV, Row, faster, race, within
from tavkit.base.errors import ignore
from tavkit.config import Config
from tavkit.engines.tokens import tokenizer_for
from tavkit.prompt.build import build_prompt
from tavkit.prompt.counting import count_prompt
from tavkit.workflows.scenes import make_scene

STREAM = 100
TURNS, CONTEXT = 200, 32_000
USER_TOKENS, REPLY_TOKENS = 80, 220
ENTRIES, FIRING, ENTRY_TOKENS = 60, 5, 200
# Each of these is one token after a space.
WORDS = "the a of and to in light rock sea wind lamp boat night storm door keeper old cold"
TOKENIZER = tokenizer_for("")


def rows(bench):
    yield from speed(bench)
    yield from prefixes(bench)
    yield from scaling(bench)
    examples = ROOT / "examples"
    scene = ("--card", examples / "mira.png", "--chat", examples / "chat.jsonl")
    yield bench.over_floor(
        "prompt build, a short chat", bench.job(TAV, "prompt", "build", *scene), None
    )


def speed(bench):
    """Our time is that of the whole process, start-up and JSON included, over the scenes."""
    if not (case := tavern.workloads().get("bench-prompt-1000")):
        return
    (bench.folder / "scenes.jsonl").write_text((json.dumps(case) + "\n") * STREAM)
    command = (TAV, "prompt", "build", "--scene", "scenes.jsonl")
    if theirs := tavern.timings([case], runs=5).get(case["id"]):
        first = json.loads(bench.run(command, keep=True).partition(b"\n")[0])
        assert len(first["messages"]) == theirs["messages"]
        [ours] = race(bench.job(*command), runs=3)
        name = f"prompt build, 1,000 messages, per scene in a stream of {STREAM}"
        yield faster(name, ours / STREAM, theirs["ms"] / 1000, tavern.PEER, 4)


def prefixes(bench):
    """Tokens of each request that the request before it began with."""
    config, scenes = Config(bench.env), list(story(random.Random(1), TURNS))
    share, uncached = {}, {}
    for layout in ("tavern", "cache"):
        prompts = (build_prompt(make_scene(one, config, ignore), layout=layout) for one in scenes)
        counts = [shared_tokens(*pair) for pair in pairwise([[], *(p.messages for p in prompts)])]
        share[layout] = statistics.mean(shared / total for shared, total in counts)
        uncached[layout] = sum(total - shared for shared, total in counts)
    yield Row(
        f"Cache layout over {TURNS} turns: mean share of a request that is a prefix of the last",
        f"{share['cache']:.1%}",
        f"SillyTavern's layout: {share['tavern']:.1%}",
        f"{share['cache']:.1%}",
        "≥ 85%",
        share["cache"] >= 0.85,
    )
    ratio = uncached["cache"] / uncached["tavern"]
    yield Row(
        f"Cache layout over {TURNS} turns: uncached tokens",
        f"{uncached['cache']:,}",
        f"SillyTavern's layout: {uncached['tavern']:,}",
        f"{ratio:.2f}x the tokens",
        "≤ 0.5x",
        ratio <= 0.5,
    )


def scaling(bench):
    """Both chats overflow the context, so the longer has only more to leave out."""
    config = Config(bench.env)
    *_, last = story(random.Random(2), 5000)
    scenes = [
        make_scene(last | {"chat": last["chat"][-length:], "max_context": 8000}, config, ignore)
        for length in (10_000, 100)
    ]
    times = race(*(lambda scene=scene: build_prompt(scene) for scene in scenes), runs=30)
    yield within("build_prompt, 10,000 messages, 8k context", *times, "100 messages", None)


def story(rng, turns):
    """The scene of each turn. The user names other lore entries every time."""

    def text(tokens):
        return " ".join(rng.choices(WORDS.split(), k=tokens))

    card = {"name": "Mira", "description": text(400), "personality": text(50), "scenario": text(50)}
    entries = {
        str(uid): {"uid": uid, "key": [f"k{uid}"], "content": text(ENTRY_TOKENS), "position": 0}
        | {"order": uid, "scanDepth": 1}
        for uid in range(ENTRIES)
    }
    scene = {"card": card, "books": [{"name": "Atlas", "book": {"entries": entries}}]}
    chat = []
    for _ in range(turns):
        keys = "".join(f" k{uid}" for uid in rng.sample(range(ENTRIES), FIRING))
        chat = [
            *chat,
            {"name": "Mira", "is_user": False, "mes": text(REPLY_TOKENS)},
            {"name": "Sam", "is_user": True, "mes": text(USER_TOKENS - 2 * FIRING) + keys},
        ]
        yield scene | {"chat": chat, "max_context": CONTEXT}


def shared_tokens(before, after):
    """(tokens at the start of `after` that `before` has too, all of its tokens)"""
    counts, shared = count_prompt({"messages": after}, TOKENIZER), 0
    for old, new, tokens in zip(before, after, counts["messages"], strict=False):
        if old != new:
            if old["role"] == new["role"]:
                texts = old["content"], new["content"]
                shared += TOKENIZER.count(os.path.commonprefix(texts))  # noqa: RUF071
            break
        shared += tokens
    return shared, counts["tokens"]
