import json
from pathlib import Path

import pytest

from tavkit.prefs.spans import load

SAMPLES = Path(__file__).with_name("samples")


class Home:
    """dsh's home, with its files as bytes, so that no line end is translated."""

    def __init__(self, folder):
        self.folder = folder
        self.settings, self.memory = folder / "settings.yaml", folder / "model-memory.json"

    def sample(self, name):
        return (SAMPLES / f"{name}.yaml").read_bytes().decode()

    def start_with(self, name):
        return self.write("settings.yaml", self.sample(name))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return text

    def text(self, name="settings.yaml"):
        return (self.folder / name).read_bytes().decode()

    def providers(self):
        return load(self.text())["llm-pi-ai"]["providers"]

    def default(self):
        return tuple(load(self.text())["agent-default-model"].values())

    def remembered(self):
        return json.loads(self.memory.read_bytes())

    def snapshot(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def home(tav):
    return Home(tav.dsh)
