"""The public API gives what the commands give."""

import pytest

from running import ROOT
from tavkit import api

NOW = "2026-04-01T12:00:00Z"


@pytest.fixture
def tav(home, monkeypatch):
    """This process, moved into the furnished home."""
    monkeypatch.delitem(home.env, "TAV_EMBED_MODEL")
    monkeypatch.setattr("os.environ", home.env)
    monkeypatch.chdir(home.cwd)
    return home


def test_every_name_is_in_the_manual():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in api.__all__ if f"`{name}" not in page] == []


def test_files_are_read_as_the_commands_read_them(tav):
    assert [api.read_card("mira")] == tav("card", "import", "mira")
    assert list(api.read_cards(tav.cwd / "unpacked")) == tav("card", "import", "unpacked")
    assert [api.read_book("mira.png")] == tav("lore", "import", "mira.png")
    assert [api.read_preset("preset.json")] == tav("preset", "import", "preset.json")
    assert api.read_chat("chat.jsonl") == tav("chat", "import", "chat.jsonl")
    assert list(api.digests(mode="brief")) == tav("dream", "digest", "--all", "--mode", "brief")


def test_a_card_is_written_with_its_portrait(tav):
    api.write_card(api.read_card("mira.png"), "ours.charx")
    tav("card", "export", "mira.png", "-o", "theirs.charx")
    assert (tav.cwd / "ours.charx").read_bytes() == (tav.cwd / "theirs.charx").read_bytes()
    with pytest.raises(api.TavError, match="already exists"):
        api.write_card(api.read_card("mira.png"), "ours.charx")


def test_scenes_give_the_commands_results(tav):
    scene = {"card": api.read_card("mira.png"), "chat": api.read_chat("chat.jsonl"), "now": NOW}
    assert [api.trigger_lore(scene, explain=True)] == tav(
        "lore", "trigger", "--explain", stdin=scene
    )
    assert [api.build_prompt(scene)] == tav("prompt", "build", stdin=scene)
    assert api.expand_macros("{{char}}", scene)["text"] == "Mira"
    script = {"findRegex": "/you/g", "replaceString": "{{char}}", "placement": [2]}
    assert api.apply_scripts("I see you.", scene | {"scripts": [script]})["text"] == "I see Mira."
    assert api.render_template("<%= 6 * 7 %>")["text"] == "42"
    assert api.count_tokens("Who keeps the light?") == 5


def test_memory_is_shared_with_the_commands_and_keeps_to_its_scope(tav):
    memory = api.Memory("boats")
    assert memory.add("The ferry sails on Thursday.")["status"] == "added"
    assert memory.ingest([{"text": "The ferry is late."}])["added"] == 1
    assert memory.search("ferry") == tav("memory", "search", "ferry", "--workspace", "boats")
    assert len(memory.search("ferry")) == 2
    assert api.Memory().search("ferry") == []


def test_a_repair_is_a_warning_and_trouble_is_raised(tav):
    tav.write("odd.json", {"spec": "chara_card_v2", "data": {"name": "Odd", "tags": "a, b"}})
    with pytest.warns(api.TavWarning, match="/data/tags"):
        assert api.read_card("odd.json")["data"]["tags"] == ["a", "b"]
    assert "wrong-type" in [finding.code for finding in api.lint_card("odd.json")]
    with pytest.raises(api.TavError, match=r"missing\.png"):
        api.read_card("missing.png")
