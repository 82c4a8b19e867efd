"""Telling a secret from what only stands where one could: prose, code, a placeholder, a path.

In doubt it is a secret: a masked word costs little.
"""

import re

_PLACEHOLDER = (
    r"\$[{(][A-Za-z_]{2}.*|\$[A-Z_]+|\$[a-z_]+|%[A-Z_]+%|%s(?::%s)?|<[A-Za-z_ |/-]*>?|\[[A-Z_]+\]?"
    r"|\{\{.*|\{[A-Za-z_.]*\}?|[*.…•]+|(?i:your[_ -][a-z_ -]+)"
)
# A call, an index, an attribute, a keyword or a type, read on from where the value starts.
_CODE = (
    r"""[A-Za-z_.]{3,80}[(\[](?:["')\]]|\d\]|[A-Za-z_.]{1,80}[,()\[\]:=])"""
    r"|(?:(?:self|this|os|process|args|config|settings|req|request)\.[A-Za-z_.]{1,80}"
    r"|(?i:[a-z_]{1,40}\.[a-z_.]{0,80}(?:password|token|secret|key))"
    r"|(?i:none|null|true|false|undefined|await|string|bytes|bool|boolean|text|required|optional"
    r"|password|passwd|token|secret|api_?key))"
    r"(?![!-(*+\--:<=?-\\^-|~])"  # Then a space, or one of , ; ) ] } >
)
_WORDS = r"(?:[A-Z]?[a-z]{1,15}\b[ /'-]?|[A-Z]{1,15}(?:_|\b))++[!?]*"
_HEX = r"(?:0x|g)?[0-9a-f]{4,}|[0-9A-F]{4,}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_SPEAKABLE = r"(?ai)(?=.{3})(?:[^aeiouy\d]{0,3}[aeiouy]++)+[^aeiouy\d]{0,4}|\d{4,}"
_JUDGED_LENGTH = 512  # Of a longer run, the start speaks for the rest.


def is_not_placeholder(found: re.Match[str]) -> bool:
    return not re.fullmatch(_PLACEHOLDER, found["secret"])


def is_unwordly(found: re.Match[str]) -> bool:
    """Is it neither words nor code? Asked where prose is likely, as after "the password is"."""
    value = found["secret"]
    if len(value) < 6 or (value.isalpha() and not value.isascii()):
        return False
    return not (re.fullmatch(f"{_PLACEHOLDER}|{_WORDS}", value) or _is_code(found))


def is_generated(found: re.Match[str]) -> bool:
    """Has it letters and digits, and is no path? Asked where the name leaves doubt."""
    value = found["secret"]
    mixed = re.search("[0-9]", value) and re.search("[a-z]", value)
    return bool(mixed) and len(value) >= 10 and value[0] not in "/~." and is_unwordly(found)


def is_assigned_secret(found: re.Match[str]) -> bool:
    value, name = found["secret"], found["name"].lower()
    if not is_not_placeholder(found):
        return False
    if found["quote"] or found["bracket"]:
        # In `"Password: " + name + "!"` the quote closes a string and opens no value.
        return not re.match(r"[,;)]*(?: |$)", value)
    passed_on = found.string.endswith(value, 0, found.end("name"))  # As in `a_token=a_token`.
    if len(value) < 4 or passed_on or _is_code(found):
        return False
    if not value.isalpha():
        return name not in ("secret", "token") or not re.fullmatch(r"\d{1,5}", value)
    # After a colon a word may open a sentence: "The secret: always preheat".
    sentence = found["sign"] in ":："
    if not value.isascii():
        return not sentence
    goes_on = sentence and re.compile(",? [a-z{]").match(found.string, found.end())
    if len(value) < 6:
        return name.startswith("passw") and not goes_on
    everyday = name in ("secret", "token") and re.fullmatch("[A-Z]?[a-z]{1,12}", value)
    return not (goes_on and everyday)


def is_random(found: re.Match[str]) -> bool:
    """Is much of a long run made of pieces that are neither words, numbers nor hexadecimal?"""
    run = found[0][:_JUDGED_LENGTH].rstrip("=")
    parts = re.split("[+/_-]", run)
    is_path = sum(bool(re.fullmatch("[a-z]{3,}", part)) for part in run.split("/")) >= 2
    is_slug = run.islower() and len(parts) > 2 and max(map(len, parts)) < 20
    if is_path or is_slug or len(parts) > len(run) / 5:
        return False
    pieces = [p for part in parts if not re.fullmatch(_HEX, part) for p in re.findall(_PIECE, part)]
    if pieces and len(parts) == 1 and (run.islower() or run.isupper()):
        # Without changes of case there are few pieces. Digits all over tell, and so do few vowels.
        vowels = len(re.findall("[aeiouy]", run.lower()))
        return len(pieces) >= 6 or (len(set(run)) > 16 and vowels < 0.3 * len(run))
    noise = [piece for piece in pieces if not re.fullmatch(_SPEAKABLE, piece)]
    share = sum(map(len, noise)) / max(sum(map(len, pieces)), 32)
    return (len(noise) >= 7 and share >= 0.4) or (len(noise) >= 10 and share >= 0.25)


def is_random_segment(found: re.Match[str]) -> bool:
    """The hashes that name files are in one case; a key in a URL is in both."""
    return not (found[0].islower() or found[0].isupper()) and is_random(found)


def _is_code(found: re.Match[str]) -> bool:
    return bool(re.compile(_CODE).match(found.string, found.start("secret")))
