"""A large library is shared among processes, and nobody can tell."""

import pytest

import card_making as make
from card_making import card
from running import parse_lines

COUNT = 130


@pytest.fixture
def paths(tav):
    odd = {7: b"\x89PNG", 8: card(tags="a, b"), 99: [card(name="x"), card(name="y")]}
    return [
        tav.write(f"all/{n:03}.json", odd.get(n) or card(name=f"{n}: ", scenario="灯" * 9000))
        for n in range(COUNT)
    ]


@pytest.mark.parametrize("command", ["import", "show", "lint", "patch --set tags+=x"])
def test_results_and_messages_are_those_of_small_batches(tav, paths, command):
    whole = tav.run("card", *command.split(), *paths)
    halves = [tav.run("card", *command.split(), *half) for half in (paths[:65], paths[65:])]
    assert len(parse_lines(whole.stdout)) >= COUNT - 1 and b"007.json" in whole.stderr
    assert whole.stdout == b"".join(half.stdout for half in halves)
    assert whole.stderr == b"".join(half.stderr for half in halves)
    assert whole.returncode == 2


def test_a_copy_is_found_among_many(tav, paths):
    tav.write("all/copy.png", make.png_card(card(name="x")))
    groups = parse_lines(tav.run("card", "dedupe", "all").stdout)
    assert [g["keep"] for g in groups if g["kind"] == "duplicate"] == ["all/copy.png"]


@pytest.mark.parametrize("how", ["closed", "killed"])
def test_no_worker_outlives_the_command(tav, paths, how):
    with tav.start("card", "import", *paths[10:] * 3) as process:
        process.stdout.readline()
        process.stdout.close() if how == "closed" else process.kill()
        assert process.stderr.read() == b""  # It ends only when every holder of the pipe has.
    assert process.returncode == {"closed": 141, "killed": -9}[how]
