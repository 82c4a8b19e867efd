"""The examples of the manual run, and its links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dsh_logs import SessionLog
from everyday import DREAM
from running import EXAMPLES, ROOT, TAV

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def shell_lines(language, text):
    if language == "yaml":
        return "\n".join(re.findall(r"(?:run|entry): (tav .*)", text))
    if language == "cron":
        return text.split(" ", 5)[5]
    return "" if text.startswith("pip install") else text  # CI itself installs, and calls make.


@pytest.fixture
def in_examples(tav):
    shutil.copytree(EXAMPLES, tav.cwd, dirs_exist_ok=True)
    tav.env["PATH"] = f"{Path(TAV).parent}:{tav.env['PATH']}"

    def run(*command):
        done = subprocess.run(command, cwd=tav.cwd, env=tav.env, capture_output=True, input=b"")
        assert done.returncode == 0, (command, done.stderr.decode())
        return done.stdout.decode()

    return run


@pytest.fixture
def run_page(in_examples, mock):
    def run(page):
        scripts = [shell_lines(*block) for block in blocks(page)]
        assert any(scripts)
        local = (script.replace("http://127.0.0.1:8080/v1", mock.url) for script in scripts)
        return "".join(in_examples("bash", "-eo", "pipefail", "-c", script) for script in local)

    return run


def test_the_readme(run_page, mock):
    mock.script("I do.")
    shown = run_page("README.md")
    assert "behind the barometer" in shown
    assert json.loads(shown.splitlines()[-1])["text"] == "I do."


def test_the_cookbook(run_page, tav, mock):
    (project := tav.cwd.parent / "project").mkdir()
    SessionLog(tav.dsh, "session-1", project).turn("Is it dry?", "Very.")
    mock.configure(tav)
    mock.default = json.dumps(DREAM)
    assert re.search(r"(?m)^\+.*1\.1", run_page("docs/cookbook.md"))
    assert "Water at dawn" in (project / "AGENTS.md").read_text("utf-8")
    assert len((tav.cwd / "prompts.jsonl").read_bytes().splitlines()) == 2
    assert (tav.cwd / "library" / "mira.png").exists()


@pytest.mark.parametrize("page", ["assets", "records", "prompts"])
def test_a_page_of_shell_examples(run_page, page):
    assert "Sam" in run_page(f"docs/{page}.md")


def test_the_api_example(in_examples):
    [(_, program)] = blocks("docs/api.md")
    assert in_examples(sys.executable, "-W", "error", "-c", program).endswith("the barometer.\n")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
