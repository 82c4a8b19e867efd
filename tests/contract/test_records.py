"""What the commands print fits the schemas in the manual."""

import json

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from everyday import READERS, call
from running import ROOT

SCHEMAS = {path.name: json.loads(path.read_bytes()) for path in (ROOT / "docs/schemas").iterdir()}
REGISTRY = Registry().with_resources((k, Resource.from_contents(v)) for k, v in SCHEMAS.items())
MAKERS = {
    "card import": "card",
    "lore import": "book",
    "chat import": "message",
    "story show": "message",
    "story scene": "scene",
    "prompt build": "prompt",
    "model send": "reply",
    "session cat": "turn",
    "memory export": "turn",
    "memory search": "hit",
    "dream digest": "digest",
    "dream reflect": "dream",
    "dream journal": "dream",
    "preset lint": "finding",
}


def test_every_schema_is_sound_and_tried():
    for schema in SCHEMAS.values():
        Draft202012Validator.check_schema(schema)
    assert SCHEMAS.keys() == {f"{name}.json" for name in MAKERS.values()}


@pytest.mark.parametrize("name", MAKERS)
def test_a_commands_records_fit_their_schema(home, name):
    if name == "preset lint":
        home.write("preset.json", {"prompts": [{"identifier": "main"}]})
    records = home(*call(home, READERS[name])[0])
    validator = Draft202012Validator(SCHEMAS[f"{MAKERS[name]}.json"], registry=REGISTRY)
    assert records
    for record in records:
        validator.validate(record)
