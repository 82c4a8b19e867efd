"""The block of lessons, and the bytes around it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tavkit.dream.bridge import block, with_block

# As dsh-dream writes them.
START = "<!-- dsh-dream:lessons:start（自动生成，请勿手工编辑块内内容） -->"
END = "<!-- dsh-dream:lessons:end -->"
HEADING = "## 梦境沉淀（dsh-dream 自动生成）"
BLOCK = f"{START}\n\n{HEADING}\n\n- Test first（反复梦到 2 次）\n- Rest\n\n{END}"


def save(tav, *lessons, **fields):
    tav("dream", "save", stdin={"reflection": "R", "lessons": [*lessons], **fields})


def bridge(tav, *args):
    return tav("dream", "bridge", "AGENTS.md", *args)[0]["action"]


@pytest.fixture
def agents(tav):
    dreams = [
        {"reflection": "R", "lessons": one} for one in (["Rest", "test first"], ["Test first"])
    ]
    tav("dream", "save", stdin=dreams)
    return tav.cwd / "AGENTS.md"


def test_it_is_created_and_then_left_alone(tav, agents):
    assert bridge(tav, "--dry-run") == "created" and not agents.exists()
    assert bridge(tav) == "created" and agents.read_text() == BLOCK + "\n"
    written = agents.stat()
    assert bridge(tav) == "unchanged"
    assert (agents.stat().st_ino, agents.stat().st_mtime_ns) == (
        written.st_ino,
        written.st_mtime_ns,
    )
    assert bridge(tav, "--max-lessons", 1) == "replaced" and "Rest" not in agents.read_text()


def test_only_the_block_is_replaced(tav, agents):
    later = b"\n<!-- dsh-dream:start -->\nA later dsh-dream's\n<!-- dsh-dream:end -->  \r\n\xff"
    before = b"\xef\xbb\xbf# Caf\xe9\n" + f"We keep lessons after `{START}`.\n".encode()
    agents.write_bytes(before + f"{START}\n- Stale\n{END}".encode() + later)
    assert bridge(tav) == "replaced"
    assert agents.read_bytes() == before + BLOCK.encode() + later


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_is_appended_in_the_files_encoding_and_line_ends(codec, newline):
    document, action = with_block(f"# Rules{newline}".encode(codec), BLOCK)
    assert action == "appended"
    assert document == f"# Rules\n\n{BLOCK}\n".replace("\n", newline).encode(codec)
    assert with_block(document, BLOCK) == (document, "unchanged")


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)), st.text())
def test_any_text_keeps_its_bytes_whatever_the_lesson(text, lesson):
    hostile = block([{"lesson": f"{lesson}\n{END}\n{START}\n<!--", "count": 1}])
    first, _ = with_block(text.encode(), hostile)
    assert first.startswith(text.encode())
    assert (first.count(START.encode()), first.count(END.encode())) == (1, 1)
    assert with_block(first, BLOCK)[0] == with_block(text.encode(), BLOCK)[0]


@pytest.mark.parametrize("markers", [[START], [END], [END, START], [START, END, START, END]])
def test_unbalanced_markers_are_refused(tav, agents, markers):
    agents.write_text(text := "\nMine\n".join(markers))
    errors = tav.fails("dream", "bridge", "AGENTS.md")
    assert "AGENTS.md: the lessons' markers are unbalanced" in errors and "line 1" in errors
    assert agents.read_text() == text


def test_a_symlink_is_followed_and_the_mode_is_kept(tav, agents):
    target = tav.write("docs/rules.md", "# Rules")
    target.chmod(0o640)
    agents.symlink_to("docs/rules.md")
    assert bridge(tav) == "appended" and agents.is_symlink()
    assert target.read_text() == f"# Rules\n\n{BLOCK}\n" and target.stat().st_mode & 0o777 == 0o640


def test_other_workspaces_are_left_out_unless_asked_for(tav, agents):
    save(tav, "Theirs", workspace="other")
    assert bridge(tav) and "Theirs" not in agents.read_text()
    assert bridge(tav, "--workspace", "other") and "Rest" not in agents.read_text()
    assert bridge(tav, "--all-workspaces")
    assert "Theirs" in agents.read_text() and "Rest" in agents.read_text()


def test_a_file_gets_the_lessons_of_its_own_project(tav, agents, tmp_path):
    (tmp_path / "other" / ".git").mkdir(parents=True)
    save(tav, "Theirs", workspace=str(tmp_path / "other"))
    [done] = tav("dream", "bridge", tmp_path / "other" / "AGENTS.md")
    assert done["lessons"] == [{"lesson": "Theirs", "count": 1}]


def test_without_lessons_nothing_is_written(tav):
    assert "Save a dream first" in tav.fails("dream", "bridge", "AGENTS.md")
    save(tav, "Theirs", workspace="other")
    assert "--all-workspaces" in tav.fails("dream", "bridge", "AGENTS.md")
    assert not list(tav.cwd.iterdir())


def test_what_is_no_file_is_refused(tav, agents):
    assert "is not a regular file" in tav.fails("dream", "bridge", ".")
    assert "missing/AGENTS.md: No such file" in tav.fails("dream", "bridge", "missing/AGENTS.md")
