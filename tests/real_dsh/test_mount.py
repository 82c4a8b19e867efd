"""`tav dsh install` as real dsh meets it: the tools, recall, the skill, and the way back."""

import json
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from mock_model import reply

FACT = "The greenhouse pump is called Bartholomew and runs at dawn."
QUESTION = "What is the greenhouse pump called?"
NOTE = "The orchard gate opens with a brass lever."


@pytest.fixture
def mounted(dsh, tav):
    dsh.use_mock()
    tav("dsh", "install")
    return dsh


def offered(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def said(request):
    return json.dumps(request["messages"])


def calling(*calls):
    return reply(tool_calls=[(f"mcp__tav__{name}", arguments) for name, arguments in calls])


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@contextmanager
def one_process(dsh):
    """dsh as an editor runs it, over ACP. Gives `open_session(folder)`, which gives `ask(text)`."""
    patch = dsh.home.parent / "acp.patch.yml"
    patch.write_text(
        dsh.offline.read_text() + "- {id: acp, config: {provider: mock, model: chat}}\n"
    )
    patches = [patch, *dsh.home.glob("profiles/headless/cordis.patch.yml")]  # 0.2's channels.
    command = [dsh.command, "--profile", "acp", *(f"--patch={path}" for path in patches)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    ids = count(1)

    def request(method, **params):
        id = next(ids)
        message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
        print(json.dumps(message), file=process.stdin, flush=True)
        answers = (row for row in map(json.loads, process.stdout) if "method" not in row)
        answer = next(row for row in answers if row["id"] == id)
        assert "error" not in answer, answer
        return answer["result"]

    def has_started():
        """dsh answers ACP while it still loads its channels and connects to its MCP servers."""
        with suppress(AssertionError):
            return "mcp__tav__memory_search" in offered(
                open_session(dsh.home.parent / "idle")("Hi")
            )
        return False

    def open_session(folder):
        folder.mkdir(exist_ok=True)
        session = request("session/new", cwd=str(folder), mcpServers=[])["sessionId"]

        def ask(text):
            request("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}])
            return dsh.mock.requests[-1]

        return ask

    with subprocess.Popen(command, cwd=dsh.tav.cwd, env=dsh.tav.env, **pipes) as process:
        try:
            request("initialize", protocolVersion=1, clientCapabilities={})
            assert any(has_started() or time.sleep(0.5) for _ in range(120))
            yield open_session
        finally:
            process.stdin.close()
            try:
                process.wait(30)
            finally:
                process.kill()


def test_the_model_is_offered_the_tools_and_the_skill_and_can_use_them(mounted, tav, mock):
    mock.script(
        calling(("memory_write", {"text": NOTE}), ("memory_search", {"k": "many"})),
        reply(tool_calls=[("skill", {"name": "tav-dream-protocol"})]),
        "done",
    )
    assert mounted.ask("Remember the gate.") == "done"

    names = {f"mcp__tav__{tool['name']}" for tool in tav("tool", "list")}
    assert len(names) == 15 and names <= offered(mock.requests[0])
    assert "tav-dream-protocol" in said(mock.requests[0])
    written, refused, skill = results(mock.requests[2])
    assert json.loads(written)["status"] == "added"
    assert "/k: must be a whole number" in refused
    assert "What a lesson is" in skill
    assert [note["text"] for note in tav("memory", "list", "--kind", "note")] == [NOTE]
    assert '"_session"' not in json.dumps([mounted.rows(), mock.requests])


def test_a_fact_is_in_the_first_request_of_the_next_session(mounted, tav, mock):
    mounted.ask(FACT)
    mounted.ask(QUESTION)
    assert len(mock.requests) == 2
    assert "recalled-memory" not in said(mock.requests[0])
    assert FACT in said(mock.requests[1])

    tav("memory", "ingest", "--dsh")
    assert [turn["text"] for turn in tav("memory", "list")] == [FACT, "ok", QUESTION, "ok"]


def test_nothing_of_one_folder_reaches_another_in_one_process(mounted, tav, mock, tmp_path):
    here, there = tav.cwd, tmp_path / "work-too"  # The process, and so the server, starts here.
    dream = {"reflection": "Bartholomew leaks.", "lessons": ["Oil the brass lever."]}
    readers = calling(
        ("memory_search", {"query": "greenhouse pump orchard gate"}),
        ("memory_search_raw", {"query": "greenhouse pump"}),
        ("dream_digest", {}),
        ("dream_journal", {}),
        ("dream_recall", {"query": "lever"}),
        ("memory_search", {"query": "pump", "_session": {"cwd": str(here), "ticket": ""}}),
    )
    with one_process(mounted) as open_session:
        mock.script(calling(("memory_write", {"text": NOTE}), ("dream_save", dream)), "ok")
        open_session(here)(FACT)

        mock.script(readers, calling(("dream_bridge", {"path": f"{here}/AGENTS.md"})), "ok")
        elsewhere = open_session(there)(QUESTION)
        *answers, bridge = results(elsewhere)
        assert [json.loads(answer)["ok"] for answer in answers] == [True] * 6
        assert "outside this workspace" in bridge
        assert "Bartholomew" not in said(elsewhere) and "brass" not in said(elsewhere)

        mock.script(calling(("memory_write", {"text": "The kiln cools overnight."})), "ok")
        open_session(there)("Note the kiln.")

        first = len(mock.requests)
        mock.script(readers, "ok")
        again = open_session(here)(QUESTION)
        assert FACT in said(mock.requests[first])
        assert all("Bartholomew" in answer for answer in results(again))
        assert "kiln" not in said(again)

    notes = {at: tav("memory", "list", "--kind", "note", cwd=at) for at in (here, there)}
    assert [note["text"] for note in notes[here]] == [NOTE]
    assert [note["text"] for note in notes[there]] == ["The kiln cools overnight."]


def test_a_session_is_not_told_what_it_still_sees(mounted, tav, mock):
    tav("memory", "add", NOTE)
    with one_process(mounted) as open_session:
        ask = open_session(tav.cwd)
        ask(FACT)
        assert "recalled-memory" not in said(ask(QUESTION))
        assert said(ask("How does the orchard gate open?")).count(NOTE) == 1
        assert said(ask("Tell me again about the orchard gate.")).count(NOTE) == 1


def test_a_subagents_call_has_its_parents_folder(mounted, tav, mock):
    tav("memory", "add", NOTE)
    task = {"description": "Look", "prompt": "How does the orchard gate open?"}
    task |= {} if mounted.has_patches else {"run_in_background": False}

    def answer(request):  # dsh 0.2 runs the two agents side by side.
        if results(request):
            return "done"
        if "Delegate it." in said(request):
            return reply(tool_calls=[("subagent", task)])
        return calling(("memory_search", {"query": "gate"}))

    mock.default = answer
    mounted.ask("Delegate it.")
    first, second = (request for request in mock.requests if "Delegate it." not in said(request))
    assert NOTE not in said(first) and NOTE in results(second)[0]


def test_without_the_plugin_a_call_is_refused(mounted, tav, mock):
    tav("memory", "add", NOTE)
    with (tav.dsh / "cordis.patch.yml").open("a") as patch:
        patch.write("- { id: tav-recall, disabled: true }\n")
    claim = {"query": "gate", "_session": {"cwd": str(tav.cwd), "ticket": ""}}
    mock.script(calling(("memory_search", claim)), "ok")
    mounted.ask("Look it up.")
    assert "not known which folder" in results(mock.requests[1])[0]
    assert "brass" not in said(mock.requests[1])


def test_a_server_mounted_by_hand_does_not_guess_the_folder(dsh, tav, mock):
    dsh.use_mock()
    [row] = tav("dsh", "install", "--dry-run")
    command = row["cron"].split()[-2]
    config = {"serverName": "tav", "transport": "stdio", "command": command, "args": ["mcp"]}
    server = {"id": "mine", "name": "@deepseek-ai/dsh-mcp-client", "config": config}
    (tav.dsh / "cordis.patch.yml").write_text(json.dumps([{"insert": [server]}]))
    mock.script(calling(("memory_search", {"query": "gate"})), "ok")
    dsh.ask("Look it up.")
    assert "not known which folder" in results(mock.requests[1])[0]


def test_a_prompt_goes_through_when_tav_is_gone(mounted, tav, mock):
    patch = tav.dsh / "cordis.patch.yml"
    patch.write_text(patch.read_text().replace("bin/tav", "bin/tav-gone"))
    assert mounted.ask(QUESTION) == "ok"


def test_a_prompt_goes_through_when_the_hook_hangs(mounted, tav):
    hanging = {"command": "sleep", "args": ["600"], "timeoutMs": 500}
    with (tav.dsh / "cordis.patch.yml").open("a") as patch:
        patch.write(f"- {json.dumps({'id': 'tav-recall', 'config': hanging})}\n")
    assert mounted.ask(QUESTION) == "ok"


def test_after_uninstall_dsh_runs_as_before(dsh, tav, mock):
    def settings():
        paths = (path for path in tav.dsh.rglob("*") if "sessions" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in paths}

    dsh.use_mock()
    dsh.ask(FACT)
    before = settings()
    tav("dsh", "install")
    tav("dsh", "uninstall")
    assert settings() == before

    tav("dsh", "install")
    dsh.ask(QUESTION)
    tav("dsh", "uninstall")
    assert dsh.ask(QUESTION) == "ok"
    unmounted, with_tav, again = mock.requests
    assert FACT in said(with_tav) and offered(with_tav) > offered(unmounted)
    assert again["tools"] == unmounted["tools"]
    assert FACT not in said(again) and "tav-dream" not in said(again)
    assert FACT in [hit["text"] for hit in tav("memory", "search", "pump")]
