"""`prefs check`, and settings whose values are of any type at all."""

import contextlib
import copy
import json

import pytest

from prefs.mistakes import CHANGES, SOUND, as_rows, changed
from running import parse_lines
from tavkit.base.errors import TavError, ignore
from tavkit.config import Config
from tavkit.prefs.spans import load
from tavkit.prefs.values import walk
from tavkit.workflows.model import open_model
from tavkit.workflows.prefs import Preferences, check_files
from tavkit.workflows.prefs_edit import Editor


@pytest.mark.parametrize("sample", ["anchors", "gateway", "official", "retries"])
def test_sound_settings_have_no_findings(tav, home, sample):
    home.start_with(sample)
    assert tav("prefs", "check", "--strict") == []


@pytest.mark.parametrize("as_patch", [False, True])
@pytest.mark.parametrize("name", CHANGES)
def test_each_mistake_is_an_error_of_its_kind(tav, home, name, as_patch):
    file = "cordis.patch.yml" if as_patch else "settings.yaml"
    home.write(file, as_rows(changed(name)) if as_patch else changed(name))
    errors = [found for found in check_files(Config(tav.env)) if found.severity == "error"]
    if code := CHANGES[name][2]:
        assert (code, str(tav.dsh / file)) in [(found.code, found.file) for found in errors]
    else:
        assert errors == []


def test_settings_yaml_may_leave_a_part_of_the_default_to_dsh(tav, home):
    text = home.write("settings.yaml", "agent-default-model: {model: deepseek-v4-pro}\n")
    assert tav("prefs", "check") == []
    assert tav("prefs", "get")[0].items() >= {("provider", "deepseek-official")}
    home.settings.unlink()
    home.write("cordis.patch.yml", as_rows(text))
    assert [found.code for found in check_files(Config(tav.env))] == ["default-ignored"]


def test_an_error_says_where_and_what_dsh_does(tav, home):
    home.write("settings.yaml", changed("a model id as a number"))
    done = tav.run("prefs", "check")
    [finding] = parse_lines(done.stdout)
    assert done.returncode == 1
    assert finding["pointer"] == "/llm-pi-ai/providers/other/models/0/id"
    assert finding["message"].endswith("dsh then drops every provider")


def test_a_misplaced_switch_fails_only_when_strict(tav, home):
    misplaced = "contextWindow: 32768\n          supportsReasoningEffort: true"
    home.write("settings.yaml", home.sample("retries").replace("contextWindow: 32768", misplaced))
    assert [found["code"] for found in tav("prefs", "check")] == ["misplaced"]
    assert tav.run("prefs", "check", "--strict").returncode == 1


@pytest.mark.parametrize("field", ["retryPolicy: {mode: always}", "reasoningEffort: high"])
def test_a_field_that_does_nothing_on_a_model_is_pointed_out(tav, home, field):
    home.write("settings.yaml", SOUND.replace("{id: small}", f"{{id: small, {field}}}"))
    assert [found["code"] for found in tav("prefs", "check")] == ["misplaced"]


def test_dsh_cannot_read_utf_16(tav, home):
    home.settings.write_bytes(home.sample("gateway").encode("utf-16"))
    assert [found.code for found in check_files(Config(tav.env))] == ["encoding"]


@pytest.mark.parametrize("key", ["sk-or-v1-0a1b2c3d", "gsk_" + "a1B2" * 8])
def test_a_key_in_place_of_its_name_is_found_and_never_shown(tav, home, key):
    home.write("settings.yaml", home.sample("gateway").replace("TEAM_GATEWAY_API_KEY", key))
    for command in ("prefs check", "prefs list", "model send hi"):
        done = tav.run(*command.split())
        assert key.encode() not in done.stdout + done.stderr
    assert tav.run("prefs", "check", "--strict").returncode == 1


def with_wrong_types(document):
    for path, _ in list(walk(document, ()))[1:]:
        for wrong in (None, -1.5, "x", [[]], {"id": {}}):
            broken = copy.deepcopy(document)
            dict(walk(broken, ()))[path[:-1]][path[-1]] = wrong
            yield json.dumps(broken)


def try_everything(config):
    editor = Editor(config, ignore, dry_run=True)
    check_files(config)
    for action in (
        lambda: list(Preferences.read(config).listing()),
        lambda: open_model(config, ignore, "metered", dry_run=True).body([]),
        lambda: editor.set("metered", efforts="low", effort="low", retries=1),
        lambda: editor.use("metered"),
    ):
        with contextlib.suppress(TavError):
            action()


def test_a_value_of_the_wrong_type_is_at_most_an_error(tav, home):
    settings = load(home.sample("retries"))
    metered = settings["llm-pi-ai"]["providers"]["metered"]
    metered |= {"headers": {"x": "y"}, "compat": {"thinkingFormat": "openai"}}
    settings["llm-pi-ai"]["providers"] = {"metered": metered}
    for text in with_wrong_types(settings):
        home.write("settings.yaml", text)
        try_everything(Config(tav.env))
    home.start_with("retries")
    record = {"efforts": {"4.5": "low"}, "lastModel": "4.5", "updatedAt": "2026-01-01T00:00:00Z"}
    memory = {"version": 1, "lastProvider": "metered", "channels": {"metered": record}}
    for text in with_wrong_types(memory):
        home.write("model-memory.json", text)
        try_everything(Config(tav.env))
    assert len(home.snapshot()) == 2
