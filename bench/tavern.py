"""SillyTavern as a peer: the shared generator's workloads, and the oracle's in-page times.

The oracle needs playwright. $TAV_ORACLE_PYTHON names a Python that has it, if this one does not.
"""

import functools
import json
import os
import subprocess
import sys
from typing import Any

from harness import SHARED

ORACLE = SHARED / "oracle"
PEER = "SillyTavern, in its page"

_PYTHON = os.environ.get("TAV_ORACLE_PYTHON", sys.executable)
_ENV = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # The shared folder is not ours to write to.


@functools.cache
def workloads() -> dict[str, dict[str, Any]]:
    """The scenes of `generate.py --bench` by id. There are none without the shared folder."""
    if not ORACLE.is_dir():
        return {}
    return {case["id"]: case for case in _run(sys.executable, "generate.py", "--bench")}


def timings(cases: list[dict[str, Any]], runs: int = 2) -> dict[str, dict[str, Any]]:
    """By id: the best warm time in `ms`, and `activated` or `messages`. Empty without an oracle."""
    probe = subprocess.run([_PYTHON, "-c", "import playwright"], capture_output=True, check=False)
    if probe.returncode or not ORACLE.is_dir():
        print(
            "No oracle: it needs ../shared, and playwright in $TAV_ORACLE_PYTHON", file=sys.stderr
        )
        return {}
    lines = "".join(json.dumps(case) + "\n" for case in cases).encode()
    rows = _run(_PYTHON, "oracle.py", "--time", "--runs", str(runs), stdin=lines)
    return {row["id"]: row for row in rows}


def _run(python: str, script: str, *args: str, stdin: bytes = b"") -> list[dict[str, Any]]:
    command = [python, str(ORACLE / script), *args]
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, env=_ENV, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]
