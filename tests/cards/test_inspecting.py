import base64
import json
import random
import shlex
import subprocess

import pytest

import card_making as make
from card_making import PROSE, asset, book, card, entry
from running import ROOT, TAV, parse_lines, to_bytes
from tavkit.base import yamlio
from tavkit.base.errors import ignore
from tavkit.cards.rules import RULES
from tavkit.workflows import card_lint


def lore(*entries):
    return card(character_book=book(*entries))


def lacking(value, key):
    return {name: item for name, item in value.items() if name != key}


def pixel_crc():
    data = make.png_card()
    return data[:29] + bytes(4) + data[33:]


FAULTS = {
    "chunk-kind": make.png(make.chunk(b"iTXt", b"ccv3\0\0\0\0\0" + make.encoded(card()))),
    "after-end": make.image() + make.text("ccv3", card()),
    "raw-chunk": make.png(make.chunk(b"tEXt", b"ccv3\0" + to_bytes(card()))),
    "bad-crc": pixel_crc(),
    "broken-chunk": make.png(make.chunk(b"tEXt", b"ccv3\0e30"), make.text("chara", card())),
    "not-utf8": make.png(make.chunk(b"tEXt", b"chara\0" + base64.b64encode(b'{"name": "\xc9"}'))),
    "truncated-image": make.png_card()[:-5],
    "repeated-chunk": make.png(make.text("ccv3", card()) * 2),
    "chunks-disagree": make.png(make.text("chara", card(name="O")), make.text("ccv3", card())),
    "wrong-extension": make.png_card(),
    "unused-text": json.dumps({"_unpacked": {}} | card()),
    "wrong-spec": card() | {"spec": "v9"},
    "wrong-type": card(tags="a, b"),
    "wrong-position": lore(entry(position=4)),
    "stale-copy": card() | {"name": "Old"},
    "flat-field": {"name": "Mira", "system_prompt": "Be brief."},
    "empty-name": card(name=""),
    "missing-enabled": lore(lacking(entry(), "enabled")),
    "missing-order": lore(lacking(entry(), "insertion_order")),
    "missing-field": lore(lacking(entry(), "use_regex")),
    "invalid-field": lore(entry(enabled="false")),
    "duplicate-id": lore(entry("a"), entry("b", id=0)),
    "plain-regex": lore(entry("cat|dog", use_regex=True)),
    "ignored-case": lore(entry(case_sensitive=True)),
    "ignored-secondary-keys": lore(entry(secondary_keys=["red"])),
    "ignored-decorator": lore(entry(content="@@depth 2\nText")),
    "ignored-book-setting": card(character_book=book() | {"scan_depth": 9}),
    "missing-book": card(extensions={"world": "Harbour"}),
    "changed-name": card(name="Mira: keeper"),
    "broken-macro": card(first_mes="Hello, {{user}."),
    "date-in-milliseconds": card(creation_date=1_700_000_000_000),
    "missing-asset": card(assets=[asset("joy", "embeded://joy.png")]),
    "unsafe-path": make.archive({"card.json": card(), "../x": b""}),
}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_each_rule_finds_its_fault_and_its_fix_mends_it(rule, tmp_path):
    path = tmp_path / ("card.json" if rule.code == "wrong-extension" else "card")
    if rule.code == "unused-text":
        path.mkdir()
        (path / "card.yaml").write_text(FAULTS[rule.code])
        (path / "scenario.md").write_text("A quay.")
    else:
        path.write_bytes(to_bytes(FAULTS[rule.code]))
    found = [(f.code, f.severity, f.file) for f in card_lint.findings(str(path))]
    assert found == [(rule.code, rule.severity, str(path))]
    card_lint.fix(str(path), (), ignore)
    assert [f.code for f in card_lint.findings(str(path))] == ([] if rule.fix else [rule.code])
    assert f"`{rule.code}`" in (ROOT / "docs/cards.md").read_text()


@pytest.mark.parametrize(
    ("code", "status", "fields"),
    [
        ("template-syntax", 1, {"content": "Hi\n<% if (a { %>"}),
        ("template-unsupported", 0, {"content": "<% await execute('/roll') %>"}),
        ("template-variables", 1, {"comment": "[InitVar]", "content": "just words"}),
        ("template-entry", 0, {"comment": "[GENERATE:BEFORE]"}),
    ],
)
def test_templates_are_linted_too(tav, code, status, fields):
    done = tav.run("card", "lint", tav.write("a.json", lore(entry("a"), entry("b", **fields))))
    [found] = parse_lines(done.stdout)
    assert (done.returncode, found["code"]) == (status, code)
    assert found["pointer"].startswith("/data/character_book/entries/1")
    assert f"`{code}`" in (ROOT / "docs/cards.md").read_text()


def test_exit_status_ignore_and_annotations(tav):
    tav.write("warned.json", FAULTS["changed-name"])
    tav.write("off.json", FAULTS["missing-enabled"])
    tav.write("typed.json", card(name={"a": 1}))
    for options, status in [
        ("warned.json", 0),
        ("warned.json --strict", 1),
        ("off.json", 1),
        ("off.json --ignore missing-enabled --fix", 0),
        ("off.json --fix --dry-run", 1),
        ("typed.json", 1),
        ("gone.json", 2),
    ]:
        assert tav.run("card", "lint", *options.split()).returncode == status, options
    shown = tav.run("card", "lint", "off.json", "--format", "github").stdout.decode()
    assert shown.startswith("::error file=off.json,title=missing-enabled::/data/character_book/")
    assert tav("card", "lint", "off.json", "--fix") == []
    assert json.loads((tav.cwd / "off.json").read_bytes()) == lore(entry())


def test_the_pre_commit_hook_lints_cards_and_nothing_else(tav):
    [hook] = yamlio.loads((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    tav("card", "unpack", tav.write("off.json", FAULTS["missing-enabled"]), "mira")
    others = {
        "logo.png": make.image(),
        "package.json": {"name": "app", "description": "An app"},
        "ci.yml": "name: CI\non: push\n",
        "README.md": 'Set `"first_mes": ""` in the card.',
    }
    for name, content in others.items():
        tav.write(name, content)
    command = shlex.split(hook["entry"])[1:]
    assert tav(*command, *others) == []
    done = tav.run(*command, *others, "off.json", "mira/description.md", "mira/lore/buoy.md")
    assert done.returncode == 1
    assert [line.split(": ")[1] for line in done.stdout.decode().splitlines()] == [
        "off.json",
        "mira",
    ]


def test_show_gives_sizes_and_what_a_card_uses(tav):
    scripted = {"first_mes": "<div><%= x %></div>", "extensions": {"regex_scripts": [{"a": "bc"}]}}
    tav.write("a.charx", make.rich_charx(name="M\x1b", character_book=book(entry()), **scripted))
    [summary] = tav("card", "show", "a.charx")
    assert summary["uses"] == ["regex scripts", "Risu module", "EJS", "HTML"]
    sizes = {"description": len(PROSE), "first_mes": 19, "character_book": 19, "extensions": 2}
    assert summary["sizes"] == sizes
    shown = tav.on_terminal("card", "show", "a.charx", env={"NO_COLOR": "1"})
    assert shown.startswith("M\\u001b\n") and "1 entry, 1 enabled" in shown


def test_the_full_text_changes_by_the_line_and_not_with_the_path(tav):
    def full(name, text):
        path = tav.write(name, make.png_card(lore(entry(content=text))))
        return tav.run("card", "show", "--full", path).stdout.decode().splitlines()

    pairs = zip(full("a", "One\r\nTwo"), full("b", "One\r\nToo"), strict=True)
    assert [(old.strip(), new.strip()) for old, new in pairs if old != new] == [("| Two", "| Too")]


def prose(seed, alphabet="abcdefghijklmnop   "):
    return "".join(random.Random(seed).choices(alphabet, k=2000))


def test_duplicates_are_found_across_containers_and_the_richest_is_kept(tav):
    imported = {"fav": True, "talkativeness": "0.5", "depth_prompt": {"prompt": "", "depth": 4}}
    tav.write(
        "lib/a.json",
        {"name": "Mira", "description": PROSE, "first_mes": card()["data"]["first_mes"]},
    )
    tav.write("lib/b.png", make.png_card(card(extensions=imported), picture=make.image(1)))
    tav.write("lib/c.charx", make.rich_charx())
    tav.write("lib/other.json", card(name="Other", description=prose(1)))
    [group] = tav("card", "dedupe", "lib")
    assert (group["kind"], group["keep"]) == ("duplicate", "lib/c.charx")
    lacks = ["lacks asset emotion joy", "lacks asset module.risum"]
    assert {row["path"]: row["differences"] for row in group["others"]} == {
        "lib/b.png": lacks,
        "lib/a.json": ["lacks the portrait", *lacks],
    }
    tav(
        "card",
        "export",
        "--to",
        "charx",
        "-d",
        "out",
        stdin=tav("card", "dedupe", "lib", "--unique"),
    )
    assert sorted(path.name for path in (tav.cwd / "out").iterdir()) == ["c.charx", "other.charx"]
    assert len(list((tav.cwd / "lib").iterdir())) == 4


def test_a_copy_with_assets_of_its_own_is_not_given_up(tav):
    tav.write("lib/a.charx", make.rich_charx())
    document = card(assets=[asset("sad", "embeded://sad.png")])
    tav.write("lib/b.charx", make.archive({"card.json": document, "sad.png": make.image(6)}))
    [group] = tav("card", "dedupe", "lib")
    assert (
        group["kind"] == "version" and "has asset emotion sad" in group["others"][0]["differences"]
    )
    assert len(tav("card", "dedupe", "lib", "--unique")) == 2


@pytest.mark.parametrize("alphabet", ["abcdefghijklmnop   ", "灯台守潮位满了海港船夜风雨。"])
def test_versions_are_found_and_a_shared_lorebook_makes_none(tav, alphabet):
    shared = book(entry(content=prose(0, alphabet) * 5))
    cards = [
        card(name=f"N{n}", description=prose(n, alphabet), character_book=shared)
        for n in range(1, 40)
    ]
    later = cards[0]["data"] | {
        "character_version": "1.10",
        "description": prose(1, alphabet)[200:],
    }
    cards[0]["data"]["character_version"] = "1.9"
    cards.append(card(**later))
    [group] = tav("card", "dedupe", stdin=cards)
    assert (group["kind"], group["name"]) == ("version", "N1")
    assert "has another /data/description" in group["others"][0]["differences"]
    kept = parse_lines(tav.run("card", "dedupe", "--unique", "--newest", stdin=cards).stdout)
    assert [row["data"] for row in kept if row["data"]["name"] == "N1"] == [later]
    assert len(kept) == 39


def test_settings_that_an_editor_spelled_out_make_no_version(tav):
    settings = {"position": 1, "depth": 4, "probability": 100, "display_index": 0, "sticky": None}
    spelled = entry(
        id=0, constant=False, selective=True, position="after_char", extensions=settings
    )
    tav.write("a.json", lore(entry()))
    tav.write("b.json", lore(spelled))
    tav.write("c.json", lore(spelled | {"extensions": settings | {"probability": 50}}))
    groups = [(g["kind"], g["keep"], g["others"][0]["path"]) for g in tav("card", "dedupe", ".")]
    assert groups == [("duplicate", "./a.json", "./b.json"), ("version", "./c.json", "./a.json")]


def test_a_placeholder_never_wins_over_a_portrait(tav):
    tav("card", "export", "-o", "a.png", stdin=card())
    tav.write("longer-name.png", make.png_card())
    [group] = tav("card", "dedupe", ".")
    assert group["keep"] == "./longer-name.png"
    assert group["others"][0]["differences"] == ["lacks the portrait"]


def test_git_diffs_cards_also_beside_a_plain_picture(tav):
    def git(*words):
        textconv = f"diff.card.textconv={shlex.quote(TAV)} card show --full"
        command = ["git", "-c", textconv, *words]
        return subprocess.check_output(command, cwd=tav.cwd, env=tav.env, text=True)

    tav.write(".gitattributes", "*.png diff=card\n")
    tav.write("logo.png", make.image(1))
    tav.write("mira.png", make.png_card())
    git("init", "-q")
    git("add", ".")
    tav.write("logo.png", make.image(2))
    tav.write("mira.png", make.png_card(card(name="Vera")))
    shown = git("diff")
    assert "-  name: Mira\n+  name: Vera\n" in shown and "+a picture without a card" in shown


def test_an_annotation_for_an_unpacked_card_names_a_file(tav):
    tav("card", "unpack", "-", "mira", stdin=card(name="Mira?"))
    said = tav.run("card", "lint", "mira", "--format", "github").stdout
    assert said.startswith(b"::warning file=mira/card.yaml,")


def test_a_file_is_no_duplicate_of_itself(tav):
    path = tav.write("lib/mira.png", make.png_card())
    path.with_name("a.png").symlink_to(path)
    assert tav("card", "dedupe", "lib", "lib/mira.png") == []
    [kept] = tav("card", "dedupe", "lib", "--unique")
    assert kept["_source"]["path"] == str(path)


def test_a_regex_script_that_cannot_run_is_an_error(tav):
    scripts = [{"findRegex": pattern} for pattern in ("/(?<=a)b/g", "/(b/g")]
    scripts.append({"findRegex": "/{{user}}+*/", "substituteRegex": 1})
    done = tav.run("card", "lint", stdin=card(extensions={"regex_scripts": scripts}))
    found = [(row["code"], row["pointer"]) for row in parse_lines(done.stdout)]
    assert found == [("invalid-regex", "/data/extensions/regex_scripts/1/findRegex")]
    assert done.returncode == 1
