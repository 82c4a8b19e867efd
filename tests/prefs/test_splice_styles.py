"""Seeded documents in mixed styles: an edit changes the intended value and nothing else."""

import copy
import json
import random
import re

import pytest

from tavkit.base import yamlio
from tavkit.prefs.splice import rewrite
from tavkit.prefs.values import walk

KEYS = ["off", "on", "mode", "models", "id", "max", "a-b", "名前", "x y", "4.5"]
WORDS = ["off", "no", "high", "主渠道 😀", "a b", "a/b", "12:30", "4.5", "", "#x", "a: b", "it's"]
WORDS += ["null", "- x", "[x]", "a,b", "two\nlines", "*x", "\u2028", "https://h/v1", "a #b", "\\"]
SCALARS = [*WORDS, 0, 10, -1, 0.5, True, False, None]
SEEDS = range(400)


def make_value(dice, depth):
    kind = dice.random()
    if depth == 0 or (depth < 3 and kind < 0.35):
        return dice.choice(SCALARS)
    size = dice.randint(depth >= 3, 4)
    if kind < 0.75:
        return {key: make_value(dice, depth - 1) for key in dice.sample(KEYS, size)}
    return [make_value(dice, depth - 1) for _ in range(size)]


class Writer:
    """Writes YAML as many hands would. Each line is noted with the path that it belongs to."""

    def __init__(self, dice):
        self.dice, self.step = dice, dice.choice([2, 2, 3, 4])
        self.lines, self.anchors, self.count = [], [], 0

    def document(self, value):
        self.lines = [(None, line) for line in self.dice.choice([[], ["---"], [self.note(), ""]])]
        self.block(value, (), 0)
        newline = self.dice.choice(["\n", "\n", "\r\n"])
        ends = [newline, newline + self.note() + newline]
        ends += [""] * (self.lines[-1][1].strip() != "lines")
        return newline.join(line for _, line in self.lines) + self.dice.choice(ends), newline

    def note(self):
        self.count += 1
        return f"# note{self.count}: - [注] 'x"

    def maybe_note(self):
        return self.dice.choice(["", "", "", " ", "   " + self.note()])

    def scalar(self, value, empty=False):
        if value is None:
            return self.dice.choice(["null", "~"] + [""] * empty)
        spellings = [json.dumps(value, ensure_ascii=value == "\u2028")]
        if isinstance(value, str) and value.isprintable():
            spellings.append("'" + value.replace("'", "''") + "'")
            spellings += [value] * 4 * (value in WORDS[:6] + KEYS[:-1])
        return self.dice.choice(spellings)

    def flow(self, value, indent):
        if not isinstance(value, dict | list):
            return self.scalar(value)
        pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        parts = [(f"{self.scalar(k)}: " if k else "") + self.flow(v, indent) for k, v in pairs]
        first, last = "{}" if isinstance(value, dict) else "[]"
        if parts and self.dice.random() < 0.2:
            gap = "\n" + " " * (indent + 2)
            return first + "".join(f"{gap}{p},{self.maybe_note()}" for p in parts) + gap + last
        pad = self.dice.choice(["", " "])
        return first + pad + self.dice.choice([", ", " , "]).join(parts) + pad + last

    def block(self, value, path, indent, lead=None):
        for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
            if not lead and self.dice.random() < 0.15:
                self.lines.append((path, self.dice.choice(["", " " * indent + self.note()])))
            mark = f"{self.scalar(key)}:" if isinstance(value, dict) else "-"
            if self.anchors and self.dice.random() < 0.15:
                name, shared = self.dice.choice(self.anchors)
                value[key] = copy.deepcopy(shared)
                self.lines.append(
                    (None, f"{lead or ' ' * indent}{mark} *{name}{self.maybe_note()}")
                )
            else:
                self.entry((lead or " " * indent) + mark, item, (*path, key), indent)
            lead = None

    def entry(self, head, item, path, indent):
        anchor = f"a-{len(self.lines)}-{indent}" if self.dice.random() < 0.2 else None
        head += f" &{anchor}" if anchor else ""
        if isinstance(item, dict | list) and item and self.dice.random() < 0.7:
            if head.endswith("-") and self.dice.random() < 0.8:
                self.block(item, path, indent + 2, head + " ")
            else:
                level = isinstance(item, list) and isinstance(path[-1], str)
                self.lines.append((path, head + self.maybe_note()))
                self.block(item, path, indent + self.dice.choice([self.step] + [0] * level))
        elif item == "two\nlines":
            body = [" " * (indent + 2) + line for line in ("two", "lines")]
            self.lines += [(path, line) for line in (head + " |-", *body)]
        else:
            is_scalar = not isinstance(item, dict | list)
            spelled = self.scalar(item, empty=True) if is_scalar else self.flow(item, indent)
            text = f"{head} {spelled}".rstrip() + self.maybe_note()
            self.lines += [(path, line) for line in text.split("\n")]
        if anchor:
            self.anchors.append((anchor, item))


def sample(seed):
    dice = random.Random(seed)
    value, writer = make_value(dice, 4), Writer(dice)
    text, newline = writer.document(value)
    assert exact(yamlio.loads(text)) == exact(value), text
    return dice, value, text, newline, writer.lines


def exact(value):
    return json.dumps(value, sort_keys=True)


def pick_collection(dice, value):
    return dice.choice([pair for pair in walk(value, ()) if isinstance(pair[1], dict | list)])


def add_entry(dice, holder):
    new = make_value(dice, dice.randint(0, 2))
    if isinstance(holder, dict):
        holder["new"] = new
        return "new"
    holder.insert(dice.randint(0, len(holder)), {"new": new})
    return None


def edit(dice, value):
    """Make one change, and return the path of the collection and the key, if it had one."""
    path, holder = pick_collection(dice, value)
    action = dice.choice(["add", "set", "set", "remove"])
    if action == "add" or not holder:
        add_entry(dice, holder)
        return path, "new"
    key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if action == "set":
        holder[key] = make_value(dice, dice.randint(0, 2))
    else:
        del holder[key]
    return path, key


def may_change(line_path, line, path, key):
    """The lines of the entry, those that lead to it, and aliases, which may share it."""
    if line_path is None:
        return "*a-" in line
    inside = line_path[: len(path) + 1] == (*path, key)
    leads_to_it = line_path == path[: len(line_path)]
    return inside or leads_to_it


@pytest.mark.parametrize("seed", SEEDS)
def test_an_edit_changes_its_value_and_nothing_else(seed):
    dice, value, text, newline, lines = sample(seed)
    assert rewrite(text, value) == text
    path, key = edit(dice, value)
    result = rewrite(text, value)

    assert exact(yamlio.loads(result)) == exact(value)
    assert re.findall(r"# note\d+", result) == re.findall(r"# note\d+", text)
    assert set(re.findall(r"\r?\n", result)) <= {newline} or newline not in text
    # A dash is shared with the first entry behind it, so compare what follows the dashes.
    left = iter(line.lstrip(" -") for line in result.split(newline))
    twins = key != "new" and has_twins(yamlio.loads(text), path)
    for line_path, line in lines:
        if not may_change(line_path, line, path, key) and not twins:
            assert line.lstrip(" -") in left, (line, text, result)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_new_scalar_takes_the_place_of_the_old_one_alone(seed):
    dice, value, text, _, _ = sample(seed)
    places = dict(walk(value, ()))
    leaves = [path for path, item in places.items() if not isinstance(item, dict | list)]
    path = dice.choice(leaves) if leaves else None
    if path:
        places[path[:-1]][path[-1]] = "changed"
    result = rewrite(text, value)
    assert exact(yamlio.loads(result)) == exact(value)
    if path and result.count("*a-") == text.count("*a-"):
        before, after = re.split(r" ?['\"]?changed['\"]?", result)
        assert text.startswith(before) and text.endswith(after)
        old = text[len(before) : len(text) - len(after)]
        assert exact(yamlio.loads(old)) == exact(places[path])


def has_twins(value, path):
    """Of two equal items of a list, either may be the one that was removed."""
    holder = dict(walk(value, ()))[path]
    return isinstance(holder, list) and len(set(map(exact, holder))) < len(holder)


@pytest.mark.parametrize("seed", SEEDS)
def test_removing_what_was_added_restores_every_byte(seed):
    dice, value, text, _, _ = sample(seed)
    changed = copy.deepcopy(value)
    add_entry(dice, pick_collection(dice, changed)[1])
    added = rewrite(text, changed)
    restored = rewrite(added, value)
    if added.count("*a-") == text.count("*a-"):  # An alias that was written out stays so.
        assert restored == text, added
    assert exact(yamlio.loads(restored)) == exact(value)
