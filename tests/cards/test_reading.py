import base64
import io
import json
import zlib

import pytest

import card_making as make
from card_making import book, card, chunk, encoded, entry, png, text
from tavkit.base.errors import TavError
from tavkit.cards import reading
from tavkit.cards.convert import to_v3

OTHER = card(name="Other")
V2 = card() | {"spec": "chara_card_v2", "spec_version": "2.0"}
FLAT = json.dumps({"name": "Mira", "first_mes": "灯"}).encode()


def read(data):
    noted = []
    [package] = reading.read(io.BytesIO(data), noted.append)
    return package, [finding.code for finding in noted]


def convert(document):
    noted = []
    return to_v3(document, noted.append), [(f.code, f.pointer) for f in noted]


def tavern(*body):
    return png(chunk(b"tEXt", b"chara\0" + b"".join(body)))


CONTAINERS = {
    "before the pixels": (make.image()[:33] + text("chara", V2) + make.image()[33:], []),
    "keyword in capitals": (png(text("CCV3", card())), []),
    "both chunks": (png(text("chara", V2), text("ccv3", card())), []),
    "V1 beside V3": (png(text("chara", card()["data"]), text("ccv3", card())), []),
    "disagreeing": (png(text("chara", OTHER), text("ccv3", card())), ["chunks-disagree"]),
    "disagreeing at one length": (
        png(text("chara", card(name="Mara")), text("ccv3", card())),
        ["chunks-disagree"],
    ),
    "repeated": (png(text("chara", card()), text("chara", OTHER)), ["repeated-chunk"]),
    "broken ccv3": (png(chunk(b"tEXt", b"ccv3\0eyJh"), text("chara", V2)), ["broken-chunk"]),
    "zTXt": (png(chunk(b"zTXt", b"ccv3\0\0" + zlib.compress(encoded(V2)))), ["chunk-kind"]),
    "iTXt": (png(chunk(b"iTXt", b"ccv3\0\0\0en\0\0" + encoded(V2))), ["chunk-kind"]),
    "compressed iTXt": (
        png(chunk(b"iTXt", b"ccv3\0\1\0\0\0" + zlib.compress(encoded(V2)))),
        ["chunk-kind"],
    ),
    "after IEND": (make.image() + text("chara", V2) + b"junk", ["after-end"]),
    "bad CRC": (png(text("chara", V2)[:-4] + bytes(4)), ["bad-crc"]),
    "raw JSON": (tavern(FLAT), ["raw-chunk"]),
    "unpadded": (tavern(encoded(card(creator="x")).rstrip(b"=")), []),
    "wrapped": (tavern(base64.encodebytes(json.dumps(V2).encode())), []),
    "URL-safe": (tavern(base64.urlsafe_b64encode(b'{"name":"Mira","x":"???>>>~~~"}')), []),
    "cut in the pixels": (make.image()[:33] + text("chara", V2) + b"\0\0", ["truncated-image"]),
    "WebP text": (make.webp(FLAT.decode()), []),
    "WebP decimals": (make.webp(",".join(map(str, FLAT))), []),
    "WebP sub-IFD": (make.webp(b"ASCII\0\0\0" + FLAT, nested=True), []),
    "WebP UTF-16": (make.webp(b"UNICODE\0" + FLAT.decode().encode("utf-16-le"), True), []),
    "CHARX": (make.rich_charx(), []),
    "CHARX behind a JPEG": (make.image(kind="JPEG") + make.rich_charx(), []),
    "UTF-16 JSON": (json.dumps(card(), indent=1).encode("utf-16"), []),
    "BOM and blank lines": (b"\xef\xbb\xbf\r\n\r\n" + FLAT, []),
    "YAML": (b"# mine\nname: Mira\ngreeting: hi\n", []),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(name):
    data, codes = CONTAINERS[name]
    package, noted = read(data)
    assert (package.card["data"]["name"], noted) == ("Mira", codes)


@pytest.mark.parametrize("count", [1, 2, 3, 8, 9, 100])
def test_a_card_is_found_after_any_run_of_pixel_chunks(count):
    run = chunk(b"IDAT", bytes(50)) * count + chunk(b"IDAT", bytes(7))
    assert read(png(run, text("chara", V2)))[0].card["data"]["name"] == "Mira"


@pytest.mark.parametrize("gap", range(24))
def test_bytes_that_look_like_pixel_chunks_hide_no_card(gap):
    picture = make.image(size=(1, 1))
    decoy = chunk(b"prVt", bytes(gap) + picture[33:-12] * 99)
    package, noted = read(png(decoy, text("chara", V2), picture=picture))
    assert (package.card["data"]["name"], noted) == ("Mira", [])


def test_a_zipped_folder_is_read_as_the_archive_in_it():
    members = make.members_of(make.rich_charx())
    inside = {f"mira/{name}": data for name, data in members.items()}
    package, _ = read(make.archive(inside | {"__MACOSX/mira/._card.json": b"x"}))
    assert {"card.json", *package.files} == set(members)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (make.image(), "holds no card"),
        (png(text("naidata", {"lorebookVersion": 4, "entries": []})), "is a NovelAI lorebook"),
        (make.png_card()[:-40], "truncated"),
        (make.image(kind="JPEG"), "is a JPEG"),
        (make.image(kind="GIF"), "holds no card"),
        (make.image(kind="WEBP"), "holds no card"),
        (tavern(b"rcc||abc"), "encrypted"),
        (make.archive({"a.txt": b"x"}), "no card.json"),
        (make.archive({"card.json": b"{"}), "card.json, line 1"),
        (make.rich_charx()[:-30], "damaged or truncated"),
        (b'{\n"name": "Mi', "line 2, column 9"),
        (b'// mine\n{"name": "Mira"}', "invalid JSON or YAML: it starts with a comment"),
        ('```json\n{"name": "Mira"}\n```'.encode("utf-16"), "starts with a Markdown fence"),
        (b"just words", "is not a card"),
        (b'{"name": "Book", "entries": {}}', "is a lorebook"),
        (b'{"spec": "chara_card_v2", "data": null}', "no `data` object"),
        (json.dumps(card(description={"a": 1})).encode(), "/data/description: must be text"),
        (json.dumps(card(character_book=book(3))).encode(), "entries: must be a list of objects"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, cause):
    with pytest.raises(TavError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("field", "given", "wanted"),
    [
        ("personality", None, ""),
        ("character_version", 1.5, "1.5"),
        ("description", ["a", "b"], "a\nb"),
        ("tags", "calm, slice of life,", ["calm", "slice of life"]),
        ("tags", ["a", None, 7], ["a", "7"]),
        ("alternate_greetings", "Ahoy, you.", ["Ahoy, you."]),
        ("extensions", [], {}),
    ],
)
def test_a_repair_names_its_field(field, given, wanted):
    converted, noted = convert(card(**{field: given}))
    assert (converted["data"][field], noted) == (wanted, [("wrong-type", f"/data/{field}")])


def test_entries_are_repaired_as_sillytavern_reads_them():
    rows = {
        "0": entry(keys="/a{1,2}/, b", position=0),
        "5": entry(position="", extensions={"position": 0}),
    }
    converted, _ = convert(card(character_book={"entries": rows}))
    first, second = converted["data"]["character_book"]["entries"]
    assert (first["keys"], first["position"]) == (["/a{1,2}/", "b"], "after_char")
    assert second["position"] == "before_char"


def test_nothing_that_sillytavern_acts_on_is_invented():
    document = card(character_book={"entries": [{"keys": ["a"], "content": "A"}]})
    before = json.dumps(document)
    converted, noted = convert(document)
    assert not {"enabled", "insertion_order", "id"} & set(
        converted["data"]["character_book"]["entries"][0]
    )
    assert noted == [("missing-enabled", "/data/character_book/entries/0")]
    assert json.dumps(document) == before


def test_data_wins_over_the_root_which_fills_only_gaps():
    document = card() | {"name": "Old", "scenario": "A pier.", "x_root": [1]}
    del document["data"]["scenario"]
    converted, noted = convert(document)
    assert (converted["data"]["name"], converted["data"]["scenario"]) == ("Mira", "A pier.")
    assert (converted["x_root"], noted) == ([1], [("stale-copy", "/name")])


@pytest.mark.parametrize(
    ("document", "wanted"),
    [
        (
            {"name": "V", "creatorcomment": "Note", "talkativeness": "0.9"},
            {"creator_notes": "Note", "extensions": {"talkativeness": "0.9"}},
        ),
        (
            {"char_name": "G", "char_persona": "P", "char_greeting": "Hi", "world_scenario": "S"},
            {"name": "G", "description": "P", "first_mes": "Hi", "scenario": "S"},
        ),
        ({"name": "N", "description": "D", "char_persona": "P"}, {"description": "D"}),
        ({"name": "T", "context": "C", "greeting": "G"}, {"description": "C", "first_mes": "G"}),
        ({"name": "F", "alternate_greetings": ["B"]}, {"alternate_greetings": ["B"]}),
        ({"data": {"name": "No spec"}}, {"name": "No spec"}),
    ],
)
def test_dialects(document, wanted):
    converted, _ = convert(document)
    assert {key: converted["data"][key] for key in wanted} == wanted
    for value in document.values():
        assert not isinstance(value, str) or json.dumps(value) in json.dumps(converted)


def test_agnai_with_attributes_and_a_memory_book():
    lore = {"name": "Oar", "entry": "Ash wood.", "keywords": ["oar"], "weight": 5, "enabled": True}
    document = {"kind": "character", "name": "A", "description": "For people", "greeting": "Hi"}
    document["persona"] = {"kind": "wpp", "attributes": {"likes": ["tea", "rain"], "age": ["30"]}}
    document["characterBook"] = {"kind": "memory", "name": "B", "entries": [lore]}
    data = convert(document)[0]["data"]
    assert (data["description"], data["creator_notes"]) == (
        "likes: tea, rain\nage: 30",
        "For people",
    )
    [row] = data["character_book"]["entries"]
    assert (row["keys"], row["content"], row["enabled"]) == (["oar"], "Ash wood.", True)


def test_byaf_is_mapped_and_its_chats_stay_behind():
    package, _ = read(make.byaf())
    data = package.card["data"]
    assert (data["scenario"], data["alternate_greetings"]) == (
        "{{char}} meets {{user}}.",
        ["Again?"],
    )
    assert data["mes_example"] == "<START>\n{{user}}: Hi\n{{char}}: Ho"
    assert data["character_book"]["entries"][0]["keys"] == ["oar", "boat"]
    assert b"".join(package.portrait()()) == make.image(4, "JPEG")
    scenario = json.loads(b"".join(package.files["1.json"]()))
    assert (scenario["temperature"], scenario["messages"]) == (0.7, [])


def test_a_folder_is_read_by_content_and_goes_on_past_a_bad_file(tav):
    tav.write("lib/a b/灯.png", make.webp(FLAT.decode()))
    tav.write("lib/bad.png", b"")
    tav.write("lib/download", make.png_card(OTHER))
    tav.write("lib/README.md", "name: not a card\n")
    tav.write("lib/.git/x.json", card())
    done = tav.run("card", "import", "lib", env={"LC_ALL": "C"})
    assert [json.loads(line)["data"]["name"] for line in done.stdout.splitlines()] == [
        "Mira",
        "Other",
    ]
    assert done.returncode == 2
    assert done.stderr.decode().splitlines() == [
        "tav: warning: lib/a b/灯.png: is named like PNG, but is WEBP",
        "tav: lib/bad.png: is empty",
    ]


def test_standard_input_takes_containers_streams_and_nothing(tav):
    assert tav("card", "import", stdin=make.rich_charx())[0]["_source"]["container"] == "charx"
    assert tav("card", "import", stdin=b"") == []
    done = tav.run("card", "import", stdin=[card(), {"a": 1}, OTHER])
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 2)
    assert b"stdin: line 2: is not a card" in done.stderr


def test_an_assets_name_stands_for_its_file(tav):
    tav("asset", "add", "card", tav.write("m.png", make.png_card()), "--name", "keeper")
    assert tav("card", "import", "keeper")[0]["data"]["name"] == "Mira"


@pytest.mark.parametrize(
    "text",
    [
        "name: 007\ncharacterVersion: 1.10\ntags: [1e3, True]\ntalkativeness: 0.50",
        "data: {name: 007, character_version: 1.10, tags: [1e3, True],"
        " extensions: {talkativeness: 0.50}}",
    ],
)
def test_unquoted_yaml_text_keeps_its_spelling(text):
    data = read(text.encode())[0].card["data"]
    assert [data[key] for key in ("name", "character_version")] == ["007", "1.10"]
    assert (data["tags"], data["extensions"]) == (["1e3", "True"], {"talkativeness": 0.5})


def test_json_inside_a_text_is_unpacked():
    lore = book(entry())
    given = card(tags='["a, b"]', extensions='{"x": 1}', character_book=json.dumps(lore))
    converted, noted = convert(given)
    assert converted == card(tags=["a, b"], extensions={"x": 1}, character_book=lore)
    assert [place for _, place in noted] == [
        f"/data/{key}" for key in ("tags", "extensions", "character_book")
    ]


def test_latin_1_in_a_png_is_read_unless_it_is_damage():
    stored = b'{"name": "Ren\xe9e ' + "灯".encode() + b'"}'
    sound = chunk(b"tEXt", b"ccv3\0" + base64.b64encode(stored))
    package, noted = read(png(sound))
    assert (package.card["data"]["name"], noted) == ("Renée 灯", ["not-utf8"])
    package, noted = read(png(sound[:-4] + bytes(4), text("chara", OTHER)))
    assert (package.card["data"]["name"], noted) == ("Other", ["broken-chunk"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("package.json", {"name": "site", "devDependencies": {}}, "is a package manifest"),
        ("ci.yml", "name: CI\njobs: {}\n", "is a CI workflow"),
        ("blank.json", " \n", "holds no card"),
    ],
)
def test_what_lies_beside_cards_is_not_taken_for_one(tav, name, content, cause):
    assert f"{name}: {cause}" in tav.fails("card", "import", tav.write(name, content))


def test_a_warning_says_which_card_of_a_stream_it_means(tav):
    said = tav.run("card", "import", stdin=[card(), card(tags="a")]).stderr.decode()
    assert "/data/tags" in said and "(line 2)" in said
