"""Reads the labelled conversations in memory/talks, for the tests and the benchmark."""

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
