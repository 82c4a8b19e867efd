"""Runs `tav`, and signals it just before its Nth write: python struck.py SIGNAL N ARGS...

With N at 0 nothing is sent, and the last line on stderr is the number of writes.
"""

import atexit
import os
import sqlite3
import sys

from tavkit_cli.main import main

WRITES = {"write", "writelines", "truncate", "fsync", "replace", "rename", "unlink", "mkdir"}
signal, chosen = int(sys.argv.pop(1)), int(sys.argv.pop(1))
sys.argv[0] = os.path.join(os.path.dirname(sys.executable), "tav")  # `dsh install` records it.
count = 0


def tick():
    global count
    count += 1
    if count == chosen:
        os.kill(os.getpid(), signal)


def watch(frame, event, function):
    if event != "c_call":
        return
    owner = getattr(function, "__self__", None)
    if isinstance(owner, sqlite3.Connection):
        if owner.total_changes or owner.in_transaction:
            tick()
    elif function.__name__ in WRITES and (owner is sys.modules["posix"] or hasattr(owner, "raw")):
        tick()


def report():
    sys.setprofile(None)
    print(count, file=sys.stderr)  # noqa: T201


if not chosen:
    atexit.register(report)
sys.dont_write_bytecode = True
sys.setprofile(watch)
main()
