"""Every reader refuses input past the limits of any document, under a memory cap."""

import shlex
import sys

import pytest

from running import memory_cap
from tavkit.base import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems ignore the cap.")

JSON_READERS = """
card import big
lore import big
regex import big
preset import big
chat import big
prompt build --scene big
macro expand --persona big --text x
asset add persona big
memory ingest big
memory search --queries big
memory rank lamp big
dream reflect big
dream save big
story import big
card patch mira.png --patch big
"""
YAML_READERS = {
    "big": "lore test big",
    "../tav/config.yaml": "memory list",
    "../dsh/settings.yaml": "prefs list",
}
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def too_large(path):
    with path.open("wb") as file:
        file.write(b'{"name": "')
        file.truncate(limits.DOCUMENT_BYTES + 1)


def too_deep(path):
    path.write_bytes(b'{"name": ' + b"[" * 100_000 + b"]" * 100_000 + b"}\n")


def too_many_aliases(path):
    path.write_text(ALIASES)


CAUSES = {too_large: "larger than the limit", too_deep: "nest", too_many_aliases: "aliases expand"}


def assert_refused(tav, line, name, make):
    make(path := tav.cwd / name)
    said = tav.fails(*shlex.split(line), preexec_fn=memory_cap(1024))
    assert f"{path.name}: " in said and CAUSES[make] in said


@pytest.mark.parametrize("make", [too_large, too_deep])
@pytest.mark.parametrize("line", JSON_READERS.strip().splitlines())
def test_json(home, line, make):
    assert_refused(home, line, "big", make)


@pytest.mark.parametrize("make", [too_large, too_deep, too_many_aliases])
@pytest.mark.parametrize("name", YAML_READERS)
def test_yaml(home, name, make):
    assert_refused(home, YAML_READERS[name], name, make)
