"""Each channel's memory: `use`, `get`, `learn`, `list` and `reset`."""

import json
import time

import pytest

from dsh_logs import SessionLog
from tavkit.prefs.choosing import Chooser
from tavkit.prefs.remembered import Remembered

BIG = "vendor/big-reasoner:latest"


def chosen(records):
    [record] = records
    return record["provider"], record["model"], record["effort"]


def session(tav, *choice, name="session-1", start=None, **options):
    """A dsh session on a model. Its rows take some seconds from `start`, which is now."""
    log = SessionLog(tav.dsh, name, start=start or int(time.time() * 1000), **options)
    return log.use(*choice).turn("Hello", "Hi")


def test_each_channel_comes_back_as_it_was_left(tav, home):
    before = home.start_with("retries")
    tav("prefs", "set", "metered", "4.5", "--effort", "low")
    assert home.text() == before

    assert tav("prefs", "use", "metered") == [
        {"provider": "metered", "model": "4.5", "effort": "low", "retries": 2}
    ]
    assert home.default() == chosen(tav("prefs", "get")) == ("metered", "4.5", "low")
    tav("prefs", "use", "local")
    assert home.default() == ("local", "qwen3-8b")
    tav("prefs", "use", "night-relay")
    assert home.default() == ("night-relay", BIG, "max")


def test_each_model_keeps_its_own_effort(tav, home):
    home.start_with("gateway")
    tav("prefs", "set", "team-gateway", "--effort", "off")
    assert chosen(tav("prefs", "use", "team-gateway", "small-chat"))[2] is None
    tav("prefs", "set", "team-gateway", "deepseek-v4-pro")
    assert home.default() == ("team-gateway", "deepseek-v4-pro", "off")


@pytest.mark.parametrize(
    ("tiers", "stored", "fallback", "effort"),
    [
        ("low high max", None, None, "max"),
        ("low high xhigh", None, None, "high"),
        ("off low medium", None, None, "medium"),
        ("low high max", None, "low", "low"),
        ("low high max", "low", None, "low"),
        ("low high", "medium", None, "high"),
        ("", "max", None, None),
    ],
)
def test_an_effort_falls_back_to_the_best_tier(tiers, stored, fallback, effort):
    model = {"id": "m", "reasoningEfforts": {tier: tier for tier in tiers.split()} or False}
    settings = {
        "llm-pi-ai": {"providers": {"p": {"models": [model]}}},
        "dsh-model-memory": {"defaultFallbackEffort": fallback},
    }
    chooser = Chooser(settings, Remembered({"channels": {"p": {"efforts": {"m": stored}}}}), "p")
    assert chooser.with_effort(chooser.choose()) == ("p", "m", effort)


def test_the_plugins_file_is_read_and_written_in_its_shape(tav, home):
    home.start_with("retries")
    theirs = {
        "efforts": {"4.5": "off"},
        "lastModel": "4.5",
        "updatedAt": "2026-01-02T10:00:00.000Z",
    }
    plugin = {"version": 1, "lastProvider": "metered", "channels": {"metered": theirs}, "x": 1}
    home.write("model-memory.json", json.dumps(plugin))
    assert chosen(tav("prefs", "get", "metered")) == ("metered", "4.5", "off")

    tav("prefs", "set", "night-relay", "--effort", "low")
    saved = home.remembered()
    assert home.text("model-memory.json") == json.dumps(saved, indent=2) + "\n"
    ours = saved["channels"].pop("night-relay")
    assert saved == plugin | {"lastProvider": "night-relay"}
    time.strptime(ours.pop("updatedAt"), "%Y-%m-%dT%H:%M:%S.%fZ")
    assert ours == {"efforts": {BIG: "low"}, "lastModel": BIG}


def test_learn_takes_the_newest_choice_of_each_model_once(tav, home):
    before = home.start_with("retries")
    session(tav, "metered", "4.5", "low", name="b", start=2_000_000, version=4)
    session(tav, "metered", "4.5", "high", name="a", start=1_000_000, version=0)
    session(tav, "local", "qwen3-8b", name="c", start=3_000_000)
    session(tav, "metered", "4.5", "off", name="d", start=4_000_000, subagent=True, parent="a")

    learned = [chosen([record]) for record in tav("prefs", "learn")]
    assert learned == [("metered", "4.5", "low"), ("local", "qwen3-8b", None)]
    assert chosen(tav("prefs", "get", "metered"))[2] == "low"
    assert home.remembered()["lastProvider"] == "local"
    assert tav("prefs", "learn") == [] and home.text() == before


def test_use_restores_a_choice_made_in_dsh_and_not_the_older_one(tav, home):
    home.start_with("retries")
    tav("prefs", "set", "metered", "--effort", "low")
    session(tav, "metered", "4.5", "off")
    tav("prefs", "use", "metered")
    assert home.default() == ("metered", "4.5", "off")


@pytest.mark.parametrize("hours", [-1, 1], ids=["past", "from a clock that runs ahead"])
def test_a_log_does_not_undo_a_later_choice(tav, home, hours):
    home.start_with("retries")
    session(tav, "metered", "4.5", "off", start=int((time.time() + hours * 3600) * 1000))
    tav("prefs", "set", "metered", "--effort", "low")
    assert chosen(tav("prefs", "use", "metered"))[2] == "low"


def test_a_default_changed_in_dsh_is_remembered_though_no_session_used_it(tav, home):
    home.start_with("retries")
    tav("prefs", "set", "night-relay", "--effort", "low")
    home.write("settings.yaml", home.text().replace("Effort: low }", "Effort: medium }"))
    tav("prefs", "use", "local")
    assert chosen(tav("prefs", "use", "night-relay"))[2] == "medium"


def test_an_effort_alone_does_not_move_the_default_to_a_model_of_old_logs(tav, home):
    home.start_with("gateway")
    session(tav, "team-gateway", "small-chat", start=1_000_000)
    tav("prefs", "set", "team-gateway", "--effort", "max")
    assert home.default() == ("team-gateway", "deepseek-v4-pro", "max")


def test_a_remembered_model_that_is_gone_is_not_restored(tav, home):
    home.start_with("retries")
    session(tav, "metered", "retired", "max")
    assert chosen(tav("prefs", "use", "metered")) == ("metered", "4.5", "high")


def test_a_damaged_log_fails_learn_and_only_warns_use(tav, home):
    home.start_with("retries")
    session(tav, "metered", "4.5", "low", name="good", start=1_000_000)
    session(tav, "metered", "4.5", "off", name="bad").path.write_bytes(b"not a log" * 9)
    assert "bad" in tav.fails("prefs", "learn")
    assert chosen(tav("prefs", "use", "metered"))[2] == "low"


def test_reset_forgets_for_good_and_leaves_the_settings(tav, home):
    before = home.start_with("retries")
    tav("prefs", "set", "local", "qwen3-8b")
    session(tav, "metered", "4.5", "low", start=1_000_000)
    assert tav("prefs", "reset", "metered") == [{"provider": "metered"}]
    assert home.remembered()["lastProvider"] == "local" and home.text() == before
    assert chosen(tav("prefs", "use", "metered"))[2] == "high"

    assert "--all" in tav.fails("prefs", "reset")
    assert "no channel" in tav.fails("prefs", "reset", "typo")
    tav("prefs", "reset", "--all")
    assert home.remembered() == {"version": 1, "channels": {}}


def test_list_shows_every_model(tav, home):
    home.start_with("gateway")
    keys = ("model", "effort", "efforts", "selected", "default")
    assert [tuple(row[key] for key in keys) for row in tav("prefs", "list")] == [
        ("deepseek-v4-pro", "high", ["off", "high", "max"], True, True),
        ("small-chat", None, [], False, False),
    ]
    first = tav.on_terminal("prefs", "list").splitlines()[2]
    assert " ".join(first.split()) == "* team-gateway deepseek-v4-pro high off, high, max default"


def test_with_no_settings_a_deepseek_key_is_enough(tav):
    assert tav("prefs", "list") == []
    assert "tav prefs add NAME --base-url" in tav.fails("prefs", "get")
    record = tav("prefs", "get", env={"DEEPSEEK_API_KEY": "made-up"})
    assert chosen(record) == ("deepseek-official", "deepseek-flash", "max")
    assert list(tav.dsh.iterdir()) == []


@pytest.mark.parametrize(("typed", "offered"), [("m", "metered"), ("metered 4", "4.5")])
def test_the_shell_completes_channels_and_models(tav, home, typed, offered):
    home.start_with("retries")
    words = f"tav prefs use {typed}"
    env = {"_TAV_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": words.count(" ")}
    done = tav.run(env={name: str(value) for name, value in env.items()})
    assert done.stdout.decode() == f"plain,{offered}\n"
