"""Finding the settings of dsh 0.1 and 0.2, and taking dsh's locks."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from prefs.mistakes import as_rows
from tavkit.dsh.lock import dsh_lock

SHARED, WEB, HEADLESS = (
    f"{p}cordis.patch.yml" for p in ("", "profiles/web/", "profiles/headless/")
)
MOUNT = "- insert:\n    - id: mine\n      config:\n        path: !!js dshHomePath('x')  # kept\n"
RETRIES = ("prefs", "set", "metered", "--retries", "9")


@pytest.fixture
def rows(home):
    return MOUNT + as_rows(home.sample("retries"))


def nine(text):
    return "maxRetries: 9".join(text.rsplit("maxRetries: 2", 1))


@pytest.mark.parametrize("patch", [WEB, SHARED])
def test_the_patch_with_the_settings_is_found(tav, home, rows, patch):
    home.write(HEADLESS, "[]\n")
    home.write(patch, rows)
    tav(*RETRIES)
    assert home.text(patch) == nine(rows)
    assert tav("prefs", "get", "metered")[0]["retries"] == 9
    assert not home.settings.exists()


def test_the_last_row_is_edited(tav, home, rows):
    home.write(WEB, rows + rows)
    tav(*RETRIES)
    assert home.text(WEB) == rows + nine(rows)
    assert [(f["code"], f["pointer"]) for f in tav("prefs", "check")] == [
        ("replaced-row", "/llm-pi-ai")
    ]


def test_the_homes_patch_overrides_the_profiles(tav, home, rows):
    home.write(WEB, rows)
    shared = home.write(SHARED, rows[: rows.index("- id: agent-default-model")])
    tav(*RETRIES, "--effort", "low")
    tav("prefs", "use", "metered")
    assert home.text(SHARED) == nine(shared)
    assert "maxRetries: 2" in home.text(WEB) and "provider: metered" in home.text(WEB)


def test_two_profiles_need_a_choice(tav, home, rows):
    home.write(WEB, rows)
    home.write(HEADLESS, rows)
    assert "headless, web. Choose one with --profile" in tav.fails(*RETRIES)
    assert "There are: headless, web" in tav.fails(*RETRIES, "--profile", "../web")
    tav(*RETRIES, "--profile", "web")
    assert (home.text(WEB), home.text(HEADLESS)) == (nine(rows), rows)
    assert tav("prefs", "get", "metered", env={"TAV_DSH_PROFILE": "web"})[0]["retries"] == 9


@pytest.mark.parametrize(
    ("manifest", "target"), [('{"patchReload": "startup"}', "settings.yaml"), ("{}", WEB)]
)
def test_first_settings_go_where_this_dsh_reads_them(tav, home, manifest, target):
    home.write("profiles/web/package.json", manifest)
    home.write(WEB, "# Yours.\n[]\n")
    tav("prefs", "set", "deepseek-official", "--retries", "1")
    assert [p for p, data in home.snapshot().items() if b"maxRetries" in data] == [tav.dsh / target]


def test_rows_supply_what_settings_yaml_leaves_out(tav, home, rows):
    patch = home.write(WEB, rows[: rows.index("- id: agent-default-model")])
    home.write(HEADLESS, "[ broken, and not about models")
    home.write("settings.yaml", "ui-theme: {preference: dark}\n")
    tav(*RETRIES)
    tav("prefs", "use", "local")
    assert home.text(WEB) == nine(patch)
    assert home.default() == ("local", "qwen3-8b")


def test_settings_yaml_is_laid_over_a_row_and_each_value_is_edited_where_it_is(tav, home, rows):
    home.write("profiles/web/package.json", '{"patchReload": "startup"}')
    home.write(WEB, rows)
    over = "llm-pi-ai:\n  providers:\n    night-relay:\n      retryPolicy: {mode: normal}\n"
    home.write("settings.yaml", over + "agent-default-model:\n")
    assert tav("prefs", "check", "--strict") == []
    assert [(row["retries"], row["file"]) for row in tav("prefs", "list")] == [
        ("default", str(home.settings)),
        (2, str(tav.dsh / WEB)),
        ("default", str(tav.dsh / WEB)),
    ]
    tav(*RETRIES)
    tav("prefs", "set", "night-relay", "--retries", 1, "--profile", "web")
    assert home.text(WEB) == nine(rows)
    assert home.providers() == {"night-relay": {"retryPolicy": {"mode": "normal", "maxRetries": 1}}}


def test_dsh_0_1_gets_its_default_in_settings_yaml_since_a_row_cannot_give_an_effort(tav, home):
    home.write("profiles/web/package.json", '{"patchReload": "startup"}')
    rows = home.write(WEB, as_rows(home.sample("retries")))
    tav(*RETRIES)
    assert not home.settings.exists()
    tav("prefs", "set", "night-relay", "--effort", "max")
    assert home.default() == ("night-relay", "vendor/big-reasoner:latest", "max")
    assert home.text(WEB) == nine(rows)


def test_a_value_that_is_removed_does_not_show_through_from_a_row(tav, home, rows):
    home.write(SHARED, rows)
    home.write("settings.yaml", "llm-pi-ai: {providers: {metered: {retryPolicy: {maxRetries: 1}}}}")
    assert tav("prefs", "set", "metered", "--retries", "default")[0]["retries"] == "default"
    assert "maxRetries" not in home.text() + home.text(SHARED)


def test_a_computed_value_is_kept_and_never_guessed(tav, home, rows):
    rows = rows.replace("https://api.example.org/v1", "!!js process.env.URL")
    home.write(WEB, rows.replace("maxRetries: 2", "maxRetries: !!js 1 + 1"))
    assert tav("prefs", "get", "metered")[0]["retries"] is None
    tav(*RETRIES)
    assert home.text(WEB) == nine(rows)
    assert "computed by dsh" in tav.fails("model", "send", "hi", "--provider", "metered")


@pytest.mark.parametrize(
    ("name", "lock"),
    [("settings.yaml", "settings.yaml.lock"), (WEB, "profiles/web/package.json.lock")],
)
def test_a_held_lock_is_trouble_and_stays(tav, home, rows, name, lock):
    home.write(name, rows if name == WEB else home.sample("retries"))
    home.write(lock, f"{os.getpid()}\n")
    before = home.snapshot()
    assert lock in tav.fails(*RETRIES)
    assert tav("prefs", "get", "metered")[0]["retries"] == 2
    assert home.snapshot() == before


def test_the_lock_of_a_dead_process_is_taken_over(tav, home):
    before = home.start_with("retries")
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        pass
    home.write("settings.yaml.lock", f"{gone.pid}\n")
    tav(*RETRIES)
    assert home.snapshot() == {home.settings: nine(before).encode()}


def test_the_lock_is_a_private_file_with_our_pid(home):
    lock = home.folder / "settings.yaml.lock"
    with pytest.raises(KeyError), dsh_lock(home.settings):
        assert home.snapshot() == {lock: f"{os.getpid()}\n".encode()}
        assert lock.stat().st_mode & 0o777 == 0o600
        raise KeyError
    assert not lock.exists()


def test_a_lock_is_waited_for(home):
    home.write("settings.yaml.lock", f"{os.getpid()}\n")
    threading.Timer(0.1, (home.folder / "settings.yaml.lock").unlink).start()
    with dsh_lock(home.settings):
        pass
    assert home.snapshot() == {}


def test_a_kill_leaves_no_lock(home):
    program = (
        "import os, sys\nfrom tavkit.dsh.lock import dsh_lock\n"
        "with dsh_lock(sys.argv[1]): os.kill(os.getpid(), 15)"
    )
    done = subprocess.run([sys.executable, "-c", program, home.settings])
    assert done.returncode == -signal.SIGTERM and home.snapshot() == {}


@pytest.mark.parametrize("name", ["settings.yaml", WEB])
def test_eight_writers_at_the_same_time_lose_nothing(tav, home, name):
    line = "    c{0}: {{api: openai-completions, baseURL: 'http://h', apiKeyEnv: K, {1}}}  # {0}\n"
    models = "models: [{id: m, reasoningEfforts: {low: low, max: max}}]"

    def settings(fields):
        text = "llm-pi-ai:\n  providers:\n" + "".join(line.format(n, fields(n)) for n in range(8))
        return as_rows(text) if name == WEB else text

    home.write(name, settings(lambda n: models))
    writers = [
        tav.start("prefs", "set", f"c{n}", "--effort", "low", "--retries", n) for n in range(8)
    ]
    assert [(each.communicate()[1], each.returncode) for each in writers] == [(b"", 0)] * 8
    policy = "retryPolicy: {{mode: normal, maxRetries: {}}}".format
    assert home.text(name) == settings(lambda n: f"{models}, {policy(n)}")
    efforts = [record["efforts"] for record in home.remembered()["channels"].values()]
    assert efforts == [{"m": "low"}] * 8
    assert home.snapshot().keys() == {home.folder / name, home.memory}
