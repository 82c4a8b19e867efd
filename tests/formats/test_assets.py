import pytest

from running import EXAMPLES

EXPORT = {
    "personas": {"a.png": "Sam", "b.png": "Sam"},
    "persona_descriptions": {
        "a.png": {"description": "First."},
        "b.png": {"description": "Second."},
    },
    "default_persona": "b.png",
}


def expand(tav, text, *options):
    return tav("macro", "expand", "--text", text, *options)[0]["text"]


def test_a_name_works_where_a_path_does(tav):
    [added] = tav("asset", "add", "card", EXAMPLES / "mira.png")
    assert (tav.home / "assets/cards/mira.png").read_bytes() == (EXAMPLES / "mira.png").read_bytes()
    assert tav("asset", "list") == [added]
    assert expand(tav, "{{char}}", "--card", "mira") == "Mira"
    assert tav("lore", "import", "mira")[0]["name"] == "Gannet Rock"
    tav("asset", "default", "card", "mira")
    assert expand(tav, "{{char}}") == "Mira"
    tav("asset", "remove", "card", "mira")
    assert (tav("asset", "list"), expand(tav, "{{char}}")) == ([], "Character")


def test_a_piped_card_keeps_its_portrait(tav):
    tav("asset", "add", "card", stdin=tav("card", "import", EXAMPLES / "mira.png"))
    [card] = tav("asset", "show", "card", "Mira")
    assert card["data"]["assets"][0]["name"] == "main"


def test_another_asset_of_that_name_is_not_replaced_unasked(tav):
    add = ("asset", "add", "preset", "--name", "p")
    tav(*add, stdin={"temperature": 1, "proxy_password": "made-up-value"})
    tav(*add, stdin={"temperature": 1})
    assert "--force" in tav.fails(*add, stdin={"temperature": 2})
    assert tav("asset", "show", "preset", "p") == [{"temperature": 1}]


@pytest.mark.parametrize("name", ["../p", ".default", "a\nb"])
def test_a_name_cannot_leave_its_folder(tav, name):
    assert "cannot name" in tav.fails("asset", "add", "preset", "--name", name, stdin={"top_p": 1})


def test_sillytavern_personas_import_with_their_default(tav):
    assert [row["name"] for row in tav("asset", "add", "persona", stdin=EXPORT)] == ["Sam", "Sam-2"]
    assert expand(tav, "{{user}}: {{persona}}") == "Sam: Second."
    assert expand(tav, "{{user}}: {{persona}}", "--persona", "Sam-2") == "Sam: First."


def test_a_persona_brings_its_book(tav):
    tav("asset", "add", "book", EXAMPLES / "mira.png", "--name", "rock")
    tav("asset", "add", "persona", "--name", "Sam", "--description", "A clerk.", "--book", "rock")
    [result] = tav("lore", "trigger", "--text", "A gale!")
    assert {(row["book"], row["uid"]) for row in result["activated"]} == {("rock", 0), ("rock", 4)}


def test_an_invalid_edit_changes_nothing(tav):
    tav("asset", "add", "persona", "--name", "Sam", "--description", "A clerk.")
    edit = ("asset", "edit", "persona", "Sam")
    assert "draft" in tav.fails(*edit, env={"VISUAL": "echo 'depth: deep' >>"})
    assert tav("asset", "show", "persona", "Sam") == [{"name": "Sam", "description": "A clerk."}]
    tav(*edit, env={"VISUAL": "sed -i s/deep/3/"})
    assert tav("asset", "show", "persona", "Sam")[0]["depth"] == 3
