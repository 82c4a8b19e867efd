"""Children that read logs: their errors arrive, and none outlives its parent."""

import os
import random
import subprocess
import sys

from dsh_logs import SessionLog


def test_a_child_that_dies_is_an_error_and_no_short_result():
    script = """
import os
from tavkit.base.errors import TavError
from tavkit.dsh.forks import forked
with forked(os._exit(9) if n == 2 else n for n in range(5)) as items:
    try:
        for item in items:
            print(item)
    except TavError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert printed == ["0", "1", "a process that read dsh's logs was stopped"]


def test_children_end_when_their_parent_is_killed_or_its_reader_leaves(tav):
    noise = random.Random(1).randbytes(9000).hex()
    for number in range(400):
        log = SessionLog(tav.dsh, f"s{number}")
        log.write(*[log.user("字" * 400)] * 8, ("tool/result", {"text": noise}))
    with tav.start("dream", "digest", "--all") as process:
        os.read(process.stdout.fileno(), 1)
        process.kill()
        assert process.stderr.read() == b""  # It ends only once every child has closed it.
    with tav.start("dream", "digest", "--all") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
