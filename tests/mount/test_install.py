import json
import os
import subprocess

import pytest

from dsh_logs import SessionLog
from running import TAV
from tavkit.config import Config
from tavkit.prefs import spans
from tavkit.workflows.mount import home, install

PATCH, PLUGIN, SKILL = "cordis.patch.yml", *home.FILES
THEIRS = "- id: llm-deepseek # mine\n  config: { apiKeyEnv: KEY, at: !!js dshHomePath('x') }\n"
PATCHES = {
    "rows": THEIRS,
    "no final newline": THEIRS.rstrip(),
    "CRLF and BOM": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "comments around": f"# top\n\n{THEIRS}\n\n# the end\n",
    "indented": "  - id: a\n    disabled: true\n",
    "document marks": f"---\n{THEIRS}...\n",
    "other inserts": "- insert:\n  - {id: other, name: ./other.mjs}\n",
    "block scalar last": "- id: persona\n  config:\n    text: |\n      Be brief.\n\n",
    "block scalar with no newline": "- id: persona\n  text: >\n    Be brief.",
    "null": "~ # none\n",
    "flow": '[{"id": "a", "disabled": true}]',
    "flow over lines": "[\n  { id: a, disabled: true },\n]\n",
    "dsh's template": "# Your patches.\n[]\n",
    "spaced brackets": "[ ] # none yet\n",
    "only comments": "# nothing yet\n",
    "a comment with no newline": "# nothing yet",
    "empty": "",
    "blank": "\n\n",
}


def snapshot(folder):
    paths = folder.rglob("*")
    return {p: (p.is_file() and p.read_bytes(), p.stat().st_mode) for p in paths}


def rows(tav):
    entries = spans.load((tav.dsh / PATCH).read_text("utf-8-sig"))
    return {row["id"]: row for entry in entries for row in entry.get("insert", ())}


def actions(records):
    return {os.path.basename(c["path"]): c["action"] for c in records[0]["changes"]}


def problems(tav, **options):
    return {part["part"]: part["problem"] for part in tav("dsh", "status", **options)}


@pytest.mark.parametrize("text", PATCHES.values(), ids=PATCHES)
def test_uninstall_gives_back_every_byte(tav, text):
    (tav.dsh / PATCH).write_bytes(text.encode())
    (tav.dsh / PATCH).chmod(0o640)
    config, before = Config(tav.env), snapshot(tav.dsh)
    for _ in range(2):
        install.install(config, pytest.fail, TAV, {})
    assert {"tav-mcp", "tav-recall"} <= rows(tav).keys()
    install.uninstall(config, pytest.fail)
    assert snapshot(tav.dsh) == before


@pytest.mark.parametrize("found", ["no home", "empty home", "skills", "other skill"])
def test_uninstall_removes_only_the_folders_that_install_made(tav, tmp_path, found):
    if found == "no home":
        tav.dsh.rmdir()
    elif found != "empty home":
        (tav.dsh / ("skills" if found == "skills" else "skills/theirs")).mkdir(parents=True)
    before = snapshot(tmp_path)
    assert actions(tav("dsh", "install")) == dict.fromkeys([PLUGIN, "SKILL.md", PATCH], "created")
    assert set(actions(tav("dsh", "uninstall")).values()) == {"removed"}
    assert snapshot(tmp_path) == before
    assert tav("dsh", "uninstall") == [{"changes": []}]
    assert snapshot(tmp_path) == before


def test_a_second_install_and_a_dry_run_change_nothing(tav, tmp_path):
    before = snapshot(tmp_path)
    [plan] = tav("dsh", "install", "--dry-run")
    assert snapshot(tmp_path) == before
    assert "+    - id: tav-mcp" in plan["diff"] and "masked" not in plan["diff"]
    assert tav("dsh", "install")[0]["changes"] == plan["changes"]

    before = snapshot(tmp_path)
    assert tav("dsh", "install")[0]["changes"] == []
    assert len(tav("dsh", "uninstall", "--dry-run")[0]["changes"]) == 3
    assert snapshot(tmp_path) == before


def test_uninstall_keeps_the_data_and_what_the_user_added_since(tav):
    tav("dsh", "install")
    tav("memory", "add", "The pump runs at dawn")
    tav("dream", "save", "--reflection", "Calm.", "--lesson", "Test first.")
    patch = tav.dsh / PATCH
    patch.write_text(patch.read_text() + "    - {id: other, name: ./other.mjs}\n" + THEIRS)
    tav("dsh", "uninstall")
    assert patch.read_text() == "- insert:\n    - {id: other, name: ./other.mjs}\n" + THEIRS
    assert tav("memory", "search", "pump") and tav("dream", "journal")


def test_comments_added_since_are_left_in_a_file_that_dsh_accepts(tav):
    tav("dsh", "install")
    patch = tav.dsh / PATCH
    patch.write_text("# to do\n" + patch.read_text())
    tav("dsh", "uninstall")
    assert patch.read_text() == "# to do\n[]\n"


def test_a_reinstall_changes_the_scope_and_keeps_the_users_keys(tav):
    tav("dsh", "install", "--story", "s1", "--workspace", ".", env={"TAV_USER": "ann"})
    scope = ["--user=ann", f"--workspace={tav.cwd}"]
    assert rows(tav)["tav-mcp"]["config"]["args"] == ["mcp", *scope, "--story=s1"]
    assert rows(tav)["tav-recall"]["config"]["args"] == ["hook", *scope]

    patch = tav.dsh / PATCH
    patch.write_text(patch.read_text() + "        timeoutMs: 20000\n")
    assert actions(tav("dsh", "install")) == {PATCH: "changed"}
    config = rows(tav)["tav-recall"]["config"]
    assert (config["args"], config["timeoutMs"]) == (["hook"], 20000)


def test_an_edited_skill_stays_unless_forced(tav):
    tav("dsh", "install")
    (tav.dsh / SKILL).write_text("mine")
    assert b"was edited" in tav.run("dsh", "install").stderr
    assert (tav.dsh / SKILL).read_text() == "mine"
    assert actions(tav("dsh", "install", "--force")) == {"SKILL.md": "changed"}

    (tav.dsh / SKILL).write_text("mine")
    assert b"was edited" in tav.run("dsh", "uninstall").stderr
    assert (tav.dsh / SKILL).read_text() == "mine"
    assert not (tav.dsh / PLUGIN).exists()


def test_an_older_versions_files_are_noticed_and_replaced(tav):
    tav("dsh", "install")
    receipt = tav.dsh / "tav-mount.json"
    noted = json.loads(receipt.read_text())
    receipt.write_text(json.dumps(noted | {"digests": [home.digest(b"// old")]}))
    (tav.dsh / PLUGIN).write_text("// old")
    assert "another version" in problems(tav)["recall"]
    assert actions(tav("dsh", "install")) == {PLUGIN: "changed"}


def test_uninstall_needs_no_receipt(tav):
    (tav.dsh / PATCH).write_text(THEIRS)
    tav("dsh", "install")
    (tav.dsh / "tav-mount.json").unlink()
    tav("dsh", "uninstall")
    assert [path.name for path in tav.dsh.rglob("*") if path.is_file()] == [PATCH]
    assert (tav.dsh / PATCH).read_text() == THEIRS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (PATCH, "- insert: [{id: tav-mcp, name: x}]", "already mounts tav, in the row tav-mcp"),
        (PATCH, "- insert: [{id: m, config: {serverName: tav}}]", "in the row m"),
        (f"profiles/web/{PATCH}", "- insert: [{id: tav-recall}]", "in the row tav-recall"),
        (PATCH, "a: b", "must hold a list of rows"),
        (PATCH, "- 7", "must hold a list of rows"),
        (PATCH, "- [", "line "),
        (PLUGIN, "// the user's own", "already exists"),
        ("tav-mount.json", '{"made": 7}', "/made: must be a list"),
    ],
)
def test_what_is_in_the_way_is_named_and_left_alone(tav, name, text, cause):
    (tav.dsh / name).parent.mkdir(parents=True, exist_ok=True)
    (tav.dsh / name).write_text(text)
    before = snapshot(tav.dsh)
    message = tav.fails("dsh", "install")
    assert str(tav.dsh / name) in message and cause in message
    assert snapshot(tav.dsh) == before


def test_dshs_lock_is_respected_and_installs_may_overlap(tav):
    lock = tav.dsh / f"{PATCH}.lock"
    lock.write_text(f"{os.getpid()}\n")
    assert "holds the lock" in tav.fails("dsh", "install")
    lock.unlink()
    for process in [tav.start("dsh", "install") for _ in range(4)]:
        assert process.communicate()[1] == b""
    assert (tav.dsh / PATCH).read_text().count("id: tav-mcp") == 1
    tav("dsh", "uninstall")
    assert not list(tav.dsh.iterdir())


def test_status_tells_what_is_mounted_and_what_is_wrong(tav):
    assert [(p["mounted"], p["problem"]) for p in tav("dsh", "status")] == [(False, None)] * 3
    tav("dsh", "install")
    assert [(p["mounted"], p["problem"]) for p in tav("dsh", "status")] == [(True, None)] * 3
    assert "recall  mounted" in tav.on_terminal("dsh", "status", env={"NO_COLOR": "1"})
    assert "uses the data in" in problems(tav, env={"TAV_HOME": str(tav.cwd)})["tools"]

    patch = tav.dsh / PATCH
    moved = patch.read_text().replace(TAV, f"{TAV}-gone")
    patch.write_text(moved + "- {id: tav-recall, disabled: true}\n")
    (tav.dsh / SKILL).unlink()
    assert problems(tav) == {
        "tools": f"runs {TAV}-gone, which is not there",
        "recall": "is disabled",
        "skill": "is missing, though other parts are mounted",
    }


def test_the_cron_line_runs_with_no_environment_and_any_path(tav, tmp_path):
    dsh = tmp_path / "Ann's 100% dsh 家"
    env = {"DSH_HOME": str(dsh), "TAV_HOME": str(tmp_path / "my $tav")}
    [done] = tav("dsh", "install", "--agent", "a b", env=env)
    SessionLog(dsh, cwd=tav.cwd).turn("The pump runs at dawn.", "Noted.")
    line = done["cron"].split(" ", 5)[5]
    assert "%" not in line.replace("\\%", "")
    command = line.replace("\\%", "%") + " --skip compress --skip dream"
    subprocess.run(["/bin/sh", "-c", command], env={}, check=True, capture_output=True)
    assert tav("memory", "search", "pump", "--agent", "a b", env=env)
    assert done["cron"] in tav.on_terminal("dsh", "install", "--agent", "a b", env=env)
