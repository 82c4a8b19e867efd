"""Which speakers a query names: in full, or by a part of the name, as people do."""

from collections.abc import Iterable

from tavkit.recall.lexicon import STOP_WORDS
from tavkit.recall.words import is_unspaced, words


def named(text: str, names: Iterable[str]) -> dict[str, list[str]]:
    """The speakers that a text names, in its order, each with the words that name them."""
    said = words(text)
    present = set(said)
    found = {name: used for name in names if (used := _naming(words(name), present, text))}
    # "Captain Voss" does not name Captain Rhea too.
    meant = (n for n in found if not any({*found[n]} < {*other} for other in found.values()))
    return {name: found[name] for name in sorted(meant, key=lambda n: said.index(found[n][0]))}


def _naming(name: list[str], present: set[str], text: str) -> list[str]:
    if not (used := [word for word in name if word in present]):
        return []
    if len(name) == 1 and name[0] in STOP_WORDS:  # Will, or a script's "A" and "I".
        is_named = len(name[0]) > 1 and f" {name[0].capitalize()}" in text
    elif is_unspaced(name[0][0]):
        is_named = used == name or not present.isdisjoint(_short_forms(name))
    else:
        is_named = used == name or any(
            word.isalpha() and word not in STOP_WORDS and word.capitalize() in text for word in used
        )
    return used if is_named else []


def _short_forms(name: list[str]) -> list[str]:
    """The family and the given name: the pairs at the ends of 田中太郎, 王小明 or 김지민."""
    pairs = [word for word in name if len(word) == 2]
    has_kana = any("ぁ" <= word <= "ヿ" for word in name)  # Two kana are only a sound.
    return [] if has_kana or len(pairs) > 3 else pairs[:1] + pairs[-1:]
