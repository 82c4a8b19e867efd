"""Real dsh, from its makers' wheels, against the loopback mock. `make test-dsh` installs them."""

import io
import subprocess
from pathlib import Path

import pytest
import zstandard

from mock_model import KEY, KEY_ENV
from running import ROOT, parse_lines

VERSIONS = ("0.1.5rc1", "0.2.1rc2")
OFFLINE = Path(__file__).with_name("offline.patch.yml")


class Dsh:
    """One version of dsh, with the home, folder and environment of a `tav` fixture."""

    def __init__(self, version, tav, mock):
        self.version, self.tav, self.mock, self.home = version, tav, mock, tav.dsh
        self.offline = OFFLINE
        self.has_patches = not version.startswith("0.1")
        self.command = ROOT / f".venv-dsh-{version}" / "bin" / "dsh"
        if not self.command.exists():
            pytest.skip(f"dsh {version} is not installed: run make test-dsh")
        # Should dsh fall back to its built-in channel, that too leads to the mock.
        tav.env |= {KEY_ENV: KEY, "DEEPSEEK_BASE_URL": mock.url, "DSH_TELEMETRY_DISABLED": "1"}

    def run(self, *args, patch=OFFLINE, env=None):
        return subprocess.run(
            [self.command, "--profile", "headless", "--patch", patch, *map(str, args)],
            cwd=self.tav.cwd,
            env=self.tav.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def ask(self, prompt="ping", **options):
        """Run one session that must succeed, and return its answer."""
        done = self.run(prompt, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def prepare(self):
        """Let dsh lay out its home, as it does on its first start."""
        done = self.run("--dump-config")
        assert done.returncode == 0, done.stderr

    def use_mock(self):
        """Make the mock the default channel, `mock`, with the model `chat` and no retries."""
        self.prepare()
        channel = ("--base-url", self.mock.url, "--key-env", KEY_ENV, "--model", "chat")
        self.tav("prefs", "add", "mock", *channel)
        self.tav("prefs", "set", "mock", "--retries", "0")

    def rows(self, kind=None):
        """The rows of the newest session's log, or the `data` of those of one type."""
        log = max(self.home.glob("sessions/*/*/*.zstd"), key=lambda path: path.stat().st_mtime_ns)
        frames = io.BytesIO(log.read_bytes())
        reader = zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True)
        rows = parse_lines(reader.read())
        return [row["data"] for row in rows if row["type"] == kind] if kind else rows


@pytest.fixture(params=VERSIONS)
def dsh(request, tav, mock):
    return Dsh(request.param, tav, mock)
