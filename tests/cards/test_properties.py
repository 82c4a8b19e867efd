"""Any card survives every container, and any damage gives an error of ours."""

import io
import json
import tempfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import card_making as make
from tavkit.base import patching
from tavkit.base.errors import TavError, ignore
from tavkit.cards import compare, fields, likeness, reading, rules, summary, writing
from tavkit.cards.specs import as_written
from tavkit.workflows import card_folders

AWKWARD = ["\r\n", "\n", "\r", " ", "\0", "\u2028", "\x85", "\ufeff", "\ud83d ", "No", "12:30", "#"]
texts = st.lists(st.sampled_from([*AWKWARD, "灯" * 400]) | st.text(max_size=5), max_size=4).map(
    "".join
)
keys = st.sampled_from(["$file", "$$file", "_unpacked", "a/b", "~", "", "1", "<<"]) | st.text(
    max_size=4
)
numbers = st.integers(-(2**70), 2**70) | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(keys, values, max_size=3)
entries = st.builds(make.entry, texts, content=texts, comment=texts, extensions=objects)
cards = st.builds(
    lambda root, data: root | data,
    objects,
    st.builds(
        make.card,
        name=texts,
        description=texts,
        alternate_greetings=st.lists(texts, max_size=2),
        extensions=objects,
        character_book=st.lists(entries, max_size=3).map(lambda rows: make.book(*rows)),
    ),
)


def read(data):
    return next(reading.read(io.BytesIO(data), ignore))


def written(package, container, spec="v3"):
    writing.write(out := io.BytesIO(), package, container, spec, ignore)
    return out.getvalue()


@given(cards, st.permutations(["png", "json", "yaml", "charx"]))
def test_any_card_survives_every_container(card, containers):
    package = read(json.dumps(card).encode())._replace(image=lambda: [make.image()])
    for container in containers:
        package = read(written(package, container))
        back = fields.bare(package.card)
        assert back | {"data": fields.without(back["data"], ["assets"])} == card


@given(cards, cards)
def test_any_card_survives_unpacking_even_over_another(first, second):
    with tempfile.TemporaryDirectory() as folder:
        for card in (first, second):
            card_folders.unpack(read(json.dumps(card).encode()), folder, ignore, replace=True)
            assert fields.bare(card_folders.read(folder, ignore).card) == card


@given(st.dictionaries(st.text(min_size=1), st.binary(max_size=40), max_size=4))
def test_any_assets_survive_every_container(sprites):
    assets = [make.asset(name, f"embeded://{n}/x") for n, name in enumerate(sprites)]
    members = {f"{n}/x": data for n, data in enumerate(sprites.values())}
    package = read(make.archive({"card.json": make.card(assets=assets)} | members))
    for container in ("png", "charx", "json", "charx", "yaml"):
        package = read(written(package, container))
        held = (row for row in package.assets if row["type"] == "emotion")
        assert {row["name"]: b"".join(package.blob(row)()) for row in held} == sprites


@given(values, values)
def test_changes_lead_from_any_value_to_any_other(old, new):
    operations = [change.to_json() for change in patching.changes([old], [new])]
    assert patching.apply_patch([old], operations) == [new]


def use(data):
    """All that the commands do with a file."""
    with suppress(TavError):
        for package in reading.read(io.BytesIO(data), ignore):
            found = list(rules.lint(package, [], rules.RULES))
            fixed = rules.fixed(package.card, [finding.code for finding in found], rules.RULES)
            as_written(fixed, package.document, ignore)
            summary.summary(package)
            summary.in_full(package)
            compare.differences(package, package)
            likeness.age_key(package.card, likeness.authored(package.card))
            likeness.sketch(package.card)
            for target in (("json", "v1"), ("charx", "v2"), ("png", "v3")):
                written(package, *target)


SOUND = {
    "png": written(read(make.rich_charx()), "png"),
    "charx": make.image(kind="JPEG") + make.rich_charx(),
    "webp": make.webp('{"name": "Mira"}'),
    "byaf": make.byaf(),
    "json": json.dumps(make.card(character_book=make.book(make.entry()))).encode(),
    "yaml": written(read(make.rich_charx()), "yaml"),
}


@pytest.mark.parametrize("container", SOUND)
@settings(max_examples=100)
@given(random=st.randoms(use_true_random=True))
def test_damaged_bytes_never_give_a_traceback(container, random):
    data = bytearray(SOUND[container])
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data))
        removed = random.choice([1, 1, 1, 4, 0, len(data)])
        data[at : at + removed] = random.randbytes(random.choice([1, 1, 1, 4]))
    use(bytes(data))


def places(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def test_no_wrong_type_in_any_place_gives_a_traceback():
    row = make.entry(
        id=1, position="before_char", secondary_keys=["a"], comment="c", selective=True
    )
    sprite = make.asset("main", "data:image/png;base64,AAAA", "icon")
    extras = {"creation_date": 1, "modification_date": 1, "extensions": {"depth_prompt": {}}}
    nested = make.card(character_book=make.book(row), assets=[sprite], **extras) | {"tags": []}
    agnai = {"kind": "character", "name": "A", "persona": {"attributes": {"text": ["T"]}}}
    agnai["characterBook"] = {"kind": "memory", "entries": [{"keywords": ["a"], "entry": "E"}]}
    for document in (nested | {"_source": {"path": "x"}}, agnai, {"name": "V", "fav": True}):
        for *path, last in filter(None, places(document)):
            for wrong in (None, 1.5, "x", [], [[1]], {"a": 1}):
                holder = copy = json.loads(json.dumps(document))
                for key in path:
                    holder = holder[key]
                holder[last] = wrong
                use(json.dumps(copy).encode())
