"""Language that any chat is full of, whatever it is about. A key that matches it is too broad."""

from functools import cache

from tavkit.recall.lexicon import FUNCTION_CHARACTERS, STOP_WORDS

SENTENCES = (
    "I think that you are right, and there is nothing else for us to do here.",
    "She looked at him for a moment and then asked what he was thinking about.",
    "Well, it has been a long day. Are you coming with me or staying there?",
    "They went on talking, although neither of them had anything more to say.",
    "That is interesting. Can you tell me whether the others already know?",
    "He started to answer, but he stopped and said it really did not matter.",
    "我觉得你说得对，我们现在也没有别的事了。",
    "她看了他一会儿，然后问他在想什么。",
    "今天真是很长的一天，你要不要和我一起走？",
)
_NARRATION = """
    again always around asked asks away back come day even eyes face feel go going good hand head
    instead know let like little long look looked looks make moment need never new nothing one
    people really right said say says see smile smiles start still sure take tell thing things think
    time voice want way well yes
    知道 觉得 现在 自己 看着 声音
"""
WORDS = STOP_WORDS | FUNCTION_CHARACTERS | frozenset(_NARRATION.split())


@cache
def word_parts() -> dict[str, str]:
    """Each part of an everyday English word, with the shortest word that holds it."""
    words = sorted(filter(str.isascii, WORDS), key=lambda word: (len(word), word), reverse=True)
    return {
        word[start:end]: word
        for word in words
        for start in range(len(word))
        for end in range(start + 1, len(word) + 1)
    }
