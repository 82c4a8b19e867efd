"""A home that has been lived in, and one everyday use of each command in it."""

import json
import shlex
import shutil
import sys

from dsh_logs import SessionLog
from mock_model import KEY
from running import EXAMPLES, Tav

# It would set a terminal's title. Every kind of text in the home holds it.
ESCAPE = "\x1b]0;title\x07"
WORKSPACE = "/home/sam/allotment"
DREAM = {"reflection": f"Dry beds {ESCAPE}", "lessons": [f"Water at dawn {ESCAPE}"], "mood": "calm"}
HOOK = {"session_id": "new", "cwd": WORKSPACE, "prompt": "Which irrigation for the top beds?"}

READING = """
card import mira.png
card show mira.png
card lint mira.png
card diff mira.png plain.json
card dedupe mira.png plain.json
lore import book.json
lore trigger --card mira.png --text 'The lighthouse?' --explain
lore stats chat.jsonl --card mira.png
lore lint book.json
lore test lore-tests.yaml
lore graph book.json
macro expand --card mira.png --text {{description}}
regex import tidy.json
regex apply --script tidy.json --text Well...
template render --card mira.png --text '<%= charName %>'
preset import preset.json
preset lint preset.json
chat import chat.jsonl
prompt build --card mira.png --chat chat.jsonl --explain
prompt tokens mira.png
asset list
asset show card mira
story show --story tale
story tree --story tale
story request --story tale
story scene --story tale
story impersonate --story tale
story list
world list --story tale
memory search 'the pump'
memory recall 'When does the pump run?'
memory expand $NOTE
memory list
memory rank lamp chat.jsonl
memory status
memory export
session list
session cat --all
dream digest --all
dream reflect digests.jsonl
dream journal
dream recall water
dream health
prefs get my-gateway
prefs list
prefs check
model send Hello
tool list
dsh status
doctor
"""
WRITING = """
card export mira.png -o mira.charx
card patch mira.png --set tags+=noir --in-place
card edit mira.png
card unpack mira.png again
card pack unpacked -o packed.png
card render mira.png -o mira.html
lore export mira.png -o book.json --to risu --force
lore patch book.json --set sticky=3 --in-place
preset export preset.json -o shareable.json
asset add preset preset.json
asset edit card mira
asset remove card mira
asset default card mira
story new --card mira.png --name other
story set --story tale --note 'Keep it tense.'
story add --story tale --role user 'I knock.'
story say --story tale 'Who keeps the lighthouse?'
story regen --story tale
story edit --story tale --floor 2 'She says nothing.'
story continue --story tale
story play --story tale < typed.txt
story swipe 2 --floor 0 --story tale
story rollback --story tale --to 1
story checkout --story tale $FLOOR
story fork --story tale --name other
story remove --story tale
story export --story tale -o copy.zst
story import tale.zst --name other
world add --story tale 'The tide is in.'
world update --story tale $FACT 'The bridge is mended.'
world invalidate --story tale $FACT
memory add 'Kale likes the lee of the wall.'
memory ingest --dsh
memory update $NOTE 'The pump runs at dusk.'
memory forget $NOTE
memory compress
memory embed
dream run --bridge AGENTS.md
dream save --reflection 'It rained.' --lesson 'Check the barrel' --mood calm
dream bridge AGENTS.md
prefs add local --base-url http://127.0.0.1:8080/v1 --model small
prefs set my-gateway big --effort max --retries 10
prefs use my-gateway
prefs learn
prefs reset my-gateway
tool call memory_write '{"text": "The barrel holds 200 litres."}'
hook < hook.json
dsh install --user sam
dsh uninstall
upkeep
"""


def name_of(line):
    words = line.split()
    return words[0] if words[0] in ("hook", "upkeep", "doctor") else " ".join(words[:2])


READERS, WRITERS = (
    {name_of(line): line for line in text.strip().splitlines()} for text in (READING, WRITING)
)


def call(tav, line):
    """The arguments and the standard input of one of the lines above."""
    command, _, source = line.partition(" < ")
    args = [tav.env[word[1:]] if word[0] == "$" else word for word in shlex.split(command)]
    return args, (tav.cwd / source).read_bytes() if source else b""


def furnish(folder, mock, grow=lambda tav: None):
    """Make the home, under an awkward name. The result puts it back as it was and returns it."""
    (home := folder / "mój dom 家").mkdir()
    _fill(tav := Tav(home), mock)
    grow(tav)
    shutil.copytree(home, folder / "saved")

    def restored():
        shutil.rmtree(home)
        shutil.copytree(folder / "saved", home)
        return tav

    return restored


def _fill(tav, mock):
    shutil.copytree(EXAMPLES / "dsh", tav.dsh, dirs_exist_ok=True)
    shutil.copytree(EXAMPLES, tav.cwd, dirs_exist_ok=True, ignore=shutil.ignore_patterns("dsh"))
    settings = tav.dsh / "settings.yaml"
    settings.write_text(settings.read_text().replace("https://llm.example.com/v1", mock.url))
    mock.configure(tav)
    mock.default = _answer
    tav.env["MY_GATEWAY_API_KEY"] = KEY
    tav.env |= {"TAV_WORKSPACE": WORKSPACE, "VISUAL": shlex.join(_EDITOR)}
    _files(tav)
    SessionLog(tav.dsh, "session-new", WORKSPACE).turn(f"Is it dry? {ESCAPE}", f"Very {ESCAPE}")
    tav.write("digests.jsonl", tav("dream", "digest", "--max-sessions", "1"))
    tav("dream", "save", "-", stdin=DREAM)
    tav("asset", "add", "card", "mira.png")
    tav("memory", "ingest", "chat.jsonl")
    [note] = tav("memory", "add", f"The pump runs at dawn. {ESCAPE}")
    tav("story", "new", "--card", "mira.png", "--name", "tale")
    [floor] = tav("story", "add", "--story", "tale", "--role", "user", f"Good evening. {ESCAPE}")
    [fact] = tav("world", "add", "--story", "tale", f"The bridge is out. {ESCAPE}")
    tav("story", "regen", "--story", "tale")
    tav("story", "export", "--story", "tale", "-o", "tale.zst")
    tav("prefs", "set", "my-gateway", "big", "--effort", "high")
    tav("dsh", "install")
    tav.env |= {"NOTE": note["id"], "FLOOR": floor["id"], "FACT": fact["id"]}
    tav.env |= {"TAV_EMBED_MODEL": "tiny", "TAV_EMBED_URL": "mock"}


def _answer(request):
    """It serves as a reply, a summary and a dream. A reply to go on with gets other words."""
    said = [message["content"] for message in request["messages"] if message["role"] == "assistant"]
    return " And so on." if json.dumps(DREAM) in said else json.dumps(DREAM)


_EDITOR = [
    sys.executable,
    "-c",
    "import sys, pathlib; file = pathlib.Path(sys.argv[1]);"
    "file.write_bytes(file.read_bytes().replace(b'name: Mira', b'name: Vera'))",
]


def _files(tav):
    tav("card", "export", "mira.png", "-o", "plain.json")
    marked = ["description", "character_book.entries.1.comment", "character_book.name"]
    tav("card", "patch", "mira.png", "--in-place", *(f"--set={key}+={ESCAPE}" for key in marked))
    tav("card", "unpack", "mira.png", "unpacked")
    tav("lore", "export", "mira.png", "-o", "book.json")
    tav.write("lore-tests.yaml", "card: mira.png\ntests: [{text: lighthouse, not: [Storms]}]")
    chat = tav("chat", "import", "chat.jsonl")
    tav.write("chat.jsonl", [*chat, {"name": ESCAPE, "is_user": True, "mes": f"A lamp {ESCAPE}"}])
    tav.write("AGENTS.md", "# The allotment\n")
    tav.write("typed.txt", "Who keeps the lighthouse?\n")
    tav.write("hook.json", HOOK)
