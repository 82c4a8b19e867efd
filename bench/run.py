"""Run the named benchmarks, or all, and print one table: python bench/run.py [NAME]...

A benchmark is a file bench_NAME.py whose `rows(bench)` yields the lines of the table.
"""

import importlib
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from harness import Bench


def main(names: list[str]) -> None:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    table = []
    for name in names or [file.stem.removeprefix("bench_") for file in files]:
        with tempfile.TemporaryDirectory(prefix="tav-bench-") as folder:
            for row in importlib.import_module(f"bench_{name}").rows(Bench(Path(folder))):
                print(f"{row.name}: {row.result}", file=sys.stderr)
                missed = " **missed**" if row.met is False else ""
                table.append([row.name, row.ours, row.peer, row.result, row.target + missed])
    print(tabulate(table, ["Job", "tav", "Against", "Result", "Target"], tablefmt="github"))


if __name__ == "__main__":
    main(sys.argv[1:])
