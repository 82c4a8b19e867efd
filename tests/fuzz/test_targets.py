"""Each fuzz target still runs, on its seeds and on a few seeded changes to them."""

import random
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
NAMES = sorted({path.stem for path in FOLDER.glob("*.py")} - {"run", "test_targets"})


@pytest.mark.parametrize("name", NAMES)
def test_a_parser_gives_a_result_or_an_error_of_ours(name):
    target, rng = runpy.run_path(str(FOLDER / f"{name}.py")), random.Random(1)
    assert target["SEEDS"]
    for seed in target["SEEDS"]:
        target["run"](seed)
        for _ in range(10):
            start, end = sorted(rng.randint(0, len(seed)) for _ in range(2))
            target["run"](seed[:start] + rng.randbytes(rng.randint(0, 2)) + seed[end:])
