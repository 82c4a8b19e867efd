"""Runs the installed `tav` as a user would, in a scratch home."""

import ctypes
import json
import os
import pty
import resource
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
TAV = str(Path(sys.executable).with_name("tav"))


def parse_lines(data):
    return [json.loads(line) for line in data.split(b"\n") if line.strip()]


def to_bytes(value):
    """Bytes and text as they are, a list as JSON Lines, and a dict as one JSON line."""
    if isinstance(value, (bytes, str)):
        return value if isinstance(value, bytes) else value.encode()
    rows = value if isinstance(value, list) else [value]
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


class Tav:
    def __init__(self, folder):
        self.cwd, self.home, self.dsh = folder / "work", folder / "tav", folder / "dsh"
        self.cwd.mkdir()
        self.dsh.mkdir()
        # A developer's own settings and keys must not reach a test.
        theirs = ("TAV_", "XDG_", "DSH_", "DEEPSEEK_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(theirs)}
        self.env |= {"HOME": str(folder), "TAV_HOME": str(self.home), "DSH_HOME": str(self.dsh)}

    def __call__(self, *args, **options):
        """Run a command that must succeed, and return its records."""
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr.decode()
        return parse_lines(done.stdout)

    def run(self, *args, stdin=b"", env=None, cwd=None, **options):
        with self.start(*args, env=env, cwd=cwd, **options) as process:
            try:
                out, err = process.communicate(to_bytes(stdin), timeout=300)
            finally:
                process.kill()
        assert b"Traceback" not in err, err.decode()
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def fails(self, *args, **options):
        """Run a command that must end in trouble, and return its messages."""
        done = self.run(*args, **options)
        assert done.returncode == 2, done
        return done.stderr.decode()

    def start(self, *args, env=None, cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [TAV, *map(str, args)],
            cwd=cwd or self.cwd,
            env=self.env | (env or {}),
            **(pipes | options),
        )

    def on_terminal(self, *args, env=None):
        """What a command shows when its output is a terminal."""
        ours, theirs = pty.openpty()
        shown = b""
        with self.start(*args, env=env, stdin=theirs, stdout=theirs, stderr=theirs):
            os.close(theirs)
            try:
                while chunk := os.read(ours, 65536):
                    shown += chunk
            except OSError:  # Linux's way to say that the other side has closed.
                pass
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")

    def write(self, name, content):
        """Make a file in the working folder."""
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_bytes(content))
        return path


def heed_permissions():
    """For `preexec_fn`: root would write whatever a file's mode says."""
    drop_from_bounding_set, dac_override = 24, 1
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override)


def memory_cap(megabytes):
    """For `preexec_fn`."""
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20,) * 2)
