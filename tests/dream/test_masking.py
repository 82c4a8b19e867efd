"""Secrets are built as the tests run, so that none stands in a file."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_logs import SessionLog
from made_up_secrets import ALNUM, PROSE, Maker, errors
from tavkit.masking import mask, mask_and_clip, mask_opening, masker

TYPES = {
    "sk": "api-key",
    "github": "github-token",
    "groq": "groq-key",
    "slack": "slack-token",
    "aws": "aws-key",
    "google": "google-key",
    "jwt": "jwt",
    "high-entropy": "high-entropy",
    "bearer": "bearer",
    "private-key": "private-key",
    "url": "url-password",
}
ATOMS = [
    *(
        "password",
        "token",
        "secret",
        "api_key",
        "_KEY",
        "密码",
        "密码是",
        "password is ",
        "--token ",
    ),
    *("bearer ", "authorization", "curl -u a:", "<password>", "://", "eyJaaaaaaaa", "sk-", "AKIA"),
    *("[masked·a]", "${ab", "&a=", "hunter22", "x" * 33, "aA1", "-----BEGIN PRIVATE" + " KEY-----"),
    *"=: \"'\\“「@/.-\n()中_",
]
SECRETS = Maker(1).secrets()
KEY = SECRETS["sk"][0]


@pytest.mark.parametrize("kind", TYPES)
def test_each_kind_is_named_in_its_mark(kind):
    text, secret = SECRETS[kind]
    masked = mask(f"Here: {text}\n\nThat is all.")
    assert secret not in masked and f"[masked·{TYPES[kind]}]" in masked
    assert masked.startswith("Here: ") and masked.endswith("\n\nThat is all.")


def test_both_kinds_of_error_are_rare_on_the_seeded_set():
    missed, spoiled = errors(mask, seed=3, rounds=400)
    assert len(missed.pop("high-entropy")) <= 2  # Chance can spell what reads like words.
    assert not any(missed.values()) and not any(spoiled.values())


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        ("password={}", "admin"),
        ("password={}", "芝麻开门"),
        ("password: {}", "пароль12"),
        ('password = "{}" # mine', "correct horse battery"),
        ('{{"password":"{}","a":1}}', 'with \\" quote'),
        ('password: str = "{}"', "tulip"),
        ("数据库密码：{}，别外传", "tulip77"),
        ("密码是{}。", "tulip77"),
        ("api_key：“{}”", "tulip 77"),
        ("The password is {}.", "tulip77"),
        ("<password>{}</password>", "tulip"),
        ("login --password {} --user ann", "tulip77"),
        ("login --apikey {}", "tulip77"),
        ("curl -u ann:{} example.com", "tulip"),
        ("redis://:{}@localhost:6379/0", "tu@lip"),
        ("mysql://ann:{}@db/app", "tu/lip"),
        ("MAPS_KEY={}", "0a1b" * 8),
        ("DB_PASSWORD_PROD={}", "tulip77tulip"),
        ("https://example.com/api/webhooks/12/{}", Maker(2).run(ALNUM, 60)),
    ],
)
def test_a_value_goes_whole_and_its_surroundings_stay(layout, value):
    before, _, after = layout.format("\0").partition("\0")
    masked = mask(before + value + after)
    mark = masked.removeprefix(before).removesuffix(after)
    assert mark.startswith("[masked·") and mark.index("]") == len(mark) - 1


@pytest.mark.parametrize(
    "text",
    [
        *PROSE,
        "connect(client_secret=client_secret, password=None, token=auth[1])",
        'pad_token = "[PAD]"',
        "令牌：有效期为24小时",
        "SSH_KEY_PATH=/home/ann/id_ed25519",
        "file://C:/Users/ann@example.com",
        "http://localhost:8080/users/ann@example.com",
        "13-postgresql-contrib_15+248+deb12u1_all.deb",
        "/nix/store/" + "0c7k2m9x" * 4 + "-python/bin/python",
        "thisisaverylongnamewithoutanyspacesinit and " + "ACGT" * 20,
        "password=[已脱敏·password]",
    ],
)
def test_harmless_text_stays(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from(ATOMS), max_size=14).map("".join))
def test_masked_text_masks_to_itself(text):
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize("unit", [*ATOMS, "a" * 35 + "bcdfgh-", 'token="', "token=“", "://a:"])
def test_repetition_does_not_stall_it(unit):
    """At this length a pattern that backtracks would not return."""
    text = f"password={unit * (100_000 // len(unit))} {unit * (100_000 // len(unit))}"
    assert mask(f"{text}\n\nThe end, {KEY}").endswith("The end, [masked·api-key]")


def test_a_story_loses_only_credentials():
    text = f"The password: swordfish. {KEY}"
    assert masker(True, story=True)(text) == "The password: swordfish. [masked·api-key]"
    assert masker(False)(text) == text


@pytest.mark.parametrize("kind", SECRETS)
def test_no_cut_leaves_a_part_of_a_secret(kind):
    text, secret = SECRETS[kind]
    whole = f"Use {text} for it"
    for width in range(whole.index(secret) + 5, min(len(whole), 150)):
        assert secret[:5] not in mask_and_clip(whole, width, mask)
        assert secret[:5] not in mask_opening(whole[:width], whole, mask)
        assert secret[:5] not in mask_opening(f"About: {whole[:width]} (2)", whole, mask)


def test_clipping_a_long_text_gives_what_masking_all_of_it_would():
    maker = Maker(4)
    for length in (10, 4000, 8100, 8300, 20_000):
        text = f"{maker.run(ALNUM, length)} then {KEY} " + "and so on " * 2000
        assert mask_and_clip(text, 100, mask) == mask(text)[:99] + "…"


def test_every_way_out_is_masked_unless_the_setting_says_no(tav):
    SessionLog(tav.dsh).turn(f"My key is {KEY}", f"So {KEY}").title(f"My key is {KEY}"[:22])
    tav("dream", "save", "--reflection", KEY, "--lesson", f"Use {KEY}", "--mood", KEY)
    assert KEY not in (tav.dsh / ".dsh-dream" / "dreams.jsonl").read_text()
    commands = [line.split() for line in ("session cat --all", "session list", "dream digest")]
    for command in commands:
        printed = json.dumps(tav(*command), ensure_ascii=False)
        assert KEY[:8] not in printed and "My key is [masked·api-key]" in printed
    tav.home.mkdir(exist_ok=True)
    (tav.home / "config.yaml").write_text("mask: off\n")
    for command in commands:
        assert KEY[:12] in json.dumps(tav(*command))
