"""Fuzz one parser with atheris: python tests/fuzz/run.py NAME [libFuzzer's options]

NAME.py in this folder has `SEEDS`, and `run(data)`, which raises if the parser misbehaves.
"""

import runpy
import sys
import tempfile
from pathlib import Path

import atheris

FOLDER = Path(__file__).resolve().parent


def main(name, *options):
    sys.path[0] = str(FOLDER.parent)  # The tests' own helpers, in place of this folder.
    with atheris.instrument_imports(include=["tavkit"]):
        target = runpy.run_path(str(FOLDER / f"{name}.py"))
        for seed in target["SEEDS"]:  # Whatever is imported on first use is instrumented too.
            target["run"](seed)
    corpus = Path(tempfile.mkdtemp(prefix=f"tav-fuzz-{name}-"))
    for number, seed in enumerate(target["SEEDS"]):
        (corpus / f"seed-{number}").write_bytes(seed)
    usual = ["-max_total_time=600", "-timeout=30", f"-artifact_prefix={corpus}/"]
    atheris.Setup([name, *usual, *options, str(corpus)], target["run"])
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
