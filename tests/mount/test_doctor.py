import pytest

from dsh_logs import SessionLog
from mock_model import KEY, KEY_ENV
from running import parse_lines
from tavkit.config import SETTINGS, Config
from tavkit.workflows import doctor


def examined(tav, status, **options):
    """The settings and the checks by name."""
    done = tav.run("doctor", **options)
    assert (done.returncode, done.stderr) == (status, b"")
    records = parse_lines(done.stdout)
    return [{r[key]: r for r in records if key in r} for key in ("setting", "check")]


def told(check):
    return " | ".join(f"{found['file']}: {found['message']}" for found in check["findings"])


def configure(tav, text):
    tav.home.mkdir(0o700, exist_ok=True)
    (tav.home / "config.yaml").write_text(text)


def test_a_new_home_is_sound_and_is_left_as_it_is(tav):
    settings, checks = examined(tav, 0)
    assert list(settings) == ["home", *(setting.name for setting in SETTINGS)]
    assert list(checks) == ["config", "store", "logs", "model", "mounts", "extras"]
    assert "tav dsh install" in told(checks["mounts"])
    assert not tav.home.exists() and not list(tav.dsh.iterdir())


def test_a_working_installation_has_no_findings(tav, mock):
    mock.configure(tav)
    SessionLog(tav.dsh, cwd=tav.cwd).turn("Hello", "Hi")
    tav("dsh", "install")
    assert "upkeep has never run" in told(examined(tav, 0)[1]["mounts"])
    tav("upkeep", "--skip", "compress", "--skip", "dream")
    _, checks = examined(tav, 0)
    assert [check["findings"] for name, check in checks.items() if name != "extras"] == [[]] * 5
    assert checks["logs"]["summary"] == "sessions: 1 of v3; 1 new; dreams: 0"
    assert checks["model"]["summary"] == "the default is chat on mock"
    assert "ok      mounts  tools, recall, skill" in tav.on_terminal(
        "doctor", env={"NO_COLOR": "1"}
    )
    assert not mock.requests


def test_each_value_has_its_origin(tav):
    configure(tav, "user: ann\nagent: one\n")
    settings, _ = examined(tav, 0, env={"TAV_AGENT": "two"})
    assert [tuple(settings[name].values()) for name in ("user", "agent", "mask", "dsh_home")] == [
        ("user", "ann", str(tav.home / "config.yaml")),
        ("agent", "two", "$TAV_AGENT"),
        ("mask", True, "default"),
        ("dsh_home", str(tav.dsh), "$DSH_HOME"),
    ]


def test_unknown_and_bad_settings_are_found(tav):
    configure(tav, "worksapce: farm\ncolour: blue\nmask: perhaps\n")
    _, checks = examined(tav, 1, env={"TAV_USR": "ann"})
    for words in (
        "worksapce is no setting. Did you mean workspace?",
        "colour is no setting. Remove it",
        "TAV_USR is no setting. Did you mean TAV_USER?",
        "mask must be true or false. Correct it",
    ):
        assert words in told(checks["config"])


@pytest.mark.parametrize(
    "text",
    [
        "api_key: hunter2hunter2\nmask: false",
        "mask: hunter2hunter2",
        "user: *hunter2hunter2",
        "mask: false\nagent: https://me:hunter2hunter2@example.com/v1?k=hunter2hunter2",
        "mask: false\nuser: sk-hunter2hunter2Abcdef123456",
        "embed_key_env: hunter2-hunter2",
    ],
)
def test_no_secret_is_printed(tav, mock, text):
    mock.configure(tav, headers={"X-Auth": "hunter2hunter2"})
    configure(tav, text)
    done = tav.run("doctor")
    shown = (done.stdout + done.stderr).decode()
    assert '"check":"extras"' in shown and "hunter2" not in shown and KEY not in shown


def test_every_fault_is_told_with_its_mending(tav, mock):
    mock.configure(tav)
    del tav.env[KEY_ENV]
    tav("dsh", "install")
    (tav.dsh / "tav-recall.mjs").unlink()
    SessionLog(tav.dsh, "session-9", tav.cwd, version=9)
    log = SessionLog(tav.dsh, cwd=tav.cwd).turn("Hello", "Hi")
    log.path.write_bytes(log.path.read_bytes()[:-9] + b"\0" * 9)
    tav.home.mkdir()
    (tav.home / "store.db").write_text("This is no database. " * 9)
    for path in (tav.home, tav.home / "store.db"):
        path.chmod(0o755)

    _, checks = examined(tav, 1)
    assert "Restore it" in told(checks["store"]) and "chmod 700" in told(checks["store"])
    assert "Upgrade tavkit" in told(checks["logs"]) and "from a backup" in told(checks["logs"])
    assert f"Put {KEY_ENV} in" in told(checks["model"])
    assert "recall part is missing" in told(checks["mounts"])


def test_dshs_files_that_do_not_parse_are_findings(tav):
    (tav.dsh / "settings.yaml").write_text("a: 1\na: 2\n")
    (tav.dsh / "cordis.patch.yml").write_text("a: 1\n")
    _, checks = examined(tav, 1)
    assert checks["model"]["status"] == checks["mounts"]["status"] == "error"
    assert "settings.yaml" in told(checks["model"]) and "list of rows" in told(checks["mounts"])


def test_a_missing_extra_is_an_error_only_where_it_is_needed(tav, monkeypatch):
    def statuses(**env):
        records = doctor.examine(Config(tav.env | env))
        return [r["status"] for r in records if r.get("check") in ("mounts", "extras")]

    monkeypatch.setattr(doctor, "find_spec", lambda name: None)
    assert statuses() == ["ok", "ok"]
    tav("dsh", "install")
    assert statuses(TAV_EMBED_MODEL="some/model") == ["error", "error"]
