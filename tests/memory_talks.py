"""Conversations for the tests and the benchmark of memory: labelled ones, and made-up ones."""

from pathlib import Path

TALKS = sorted(Path(__file__).with_name("memory").glob("talks/*.txt"))


def read_talk(path):
    """A conversation's turns, and its questions with the ids of their evidence."""
    turns, questions, labelled = [], [], {}
    for line in path.read_text(encoding="utf-8").splitlines():
        text, _, labels = line.removesuffix("]").partition(" [")
        if text.startswith("@ "):
            time = text[2:]
        elif text.startswith("? "):
            evidence = [id for label in labels.split() for id in labelled[label]]
            questions.append({"question": text[2:], "evidence": evidence})
        else:
            speaker, said = text.split(": ", 1)
            id = f"{path.stem}-{len(turns)}"
            session = f"{path.stem} {time}"
            turns.append(
                {"id": id, "session": session, "speaker": speaker, "time": time, "text": said}
            )
            for label in labels.split():
                labelled.setdefault(label, []).append(id)
    return turns, questions


def talk(*lines, session="s", time="2026-01-01T10:00:00Z", **fields):
    """Turns from lines such as "Ann: hello". Their ids are the session and a number from 1."""
    said = (line.split(": ", 1) for line in lines)
    return [
        {"id": f"{session}{n}", "session": session, "speaker": speaker, "time": time, "text": text}
        | fields
        for n, (speaker, text) in enumerate(said, 1)
    ]


def filler(count, session="f", **fields):
    """Turns about nothing that a test asks for."""
    lines = (f"{('Ann', 'Bo')[n % 2]}: filler number n{n} of the chatter" for n in range(count))
    return talk(*lines, session=session, **fields)


def refs(records):
    return [record["ref"] for record in records]


def texts(records):
    return [record["text"] for record in records]


def on_disk(tav):
    """The bytes of every file in a `tav` fixture's home, in lower case."""
    return b"".join(path.read_bytes() for path in tav.home.rglob("*") if path.is_file()).lower()
