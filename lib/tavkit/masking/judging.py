"""Telling a secret from what only stands where one could: prose, code, a placeholder, a path."""

import re

_PLACEHOLDER = (
    r"\$\{.*|\$\(.*|\$[A-Z_]+|\$[a-z_]+|%\w+%|%s|<[^>]*>?|\{\{.*|\{[\w.]*\}?|[*.…•]+|[xX]{3,5}"
    r"|(?i:your[_ -][a-z_ -]+)"
)
# A call, an index, an attribute or a type where a value could be.
_CODE = (
    r"[a-z_][A-Za-z_.]*(?:\(.*|\[[\w.]*)|(?:Optional|Option|Secret\w*)(?:[\[<].*)?"
    r"|(?:self|this|os|process|args|config|settings|req|request|options|env|user|data)\.[\w.]+"
    r"|(?i:string|boolean|number|required|optional|undefined|(?:\w+_)?(?:password|token|api_?key))"
)
_HEX = r"(?:0x|g)?[0-9a-f]+|[0-9A-F]+"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_SPEAKABLE = r"(?i)(?=.{3})(?:[^aeiouy\d]{0,3}[aeiouy]{1,3})+[^aeiouy\d]{0,4}|\d{4,}"


def is_not_placeholder(found: re.Match[str]) -> bool:
    return not re.fullmatch(_PLACEHOLDER, found["secret"])


def is_unwordly(found: re.Match[str]) -> bool:
    """Is it no word or code? That is asked where prose is likely, as after "the password is"."""
    value = found["secret"]
    if len(value) < 6 or re.fullmatch(f"{_PLACEHOLDER}|{_CODE}", value):
        return False
    return not re.fullmatch(r"(?:[A-Z]?[a-z]{1,15}\b[ /'-]?|[A-Z]{1,15}(?:_|\b))++[!?]*", value)


def is_assigned_secret(found: re.Match[str]) -> bool:
    value = found["secret"]
    if not is_not_placeholder(found):
        return False
    if found["quote"] or found["bracket"]:
        # In `"Password: " + name + "!"` the quote closes a string and opens no value.
        return value[0] not in " ,;)"
    if len(value) < (6 if value.isalpha() else 4) or re.fullmatch(_CODE, value):
        return False
    if found["name"].lower() not in ("secret", "token"):
        return True
    # These two are everyday words too: "The secret: always preheat", "next token: 2048".
    sentence = found["sign"] == ":" and re.match(r",? [a-z]", found.string[found.end() :][:3])
    return len(value) >= 6 and not (sentence and re.fullmatch("[A-Z]?[a-z]{1,12}", value))


def is_random(found: re.Match[str]) -> bool:
    """Is a long run mostly made of pieces that are neither words, numbers nor hexadecimal?"""
    run = found[0]
    if sum(bool(re.fullmatch(r"[a-z]{3,}", part)) for part in run.split("/")) >= 2:
        return False  # A path.
    parts = [
        part for part in re.split("[+/_=-]", run) if len(part) < 4 or not re.fullmatch(_HEX, part)
    ]
    pieces = [piece for part in parts for piece in re.findall(_PIECE, part)]
    noise = [piece for piece in pieces if not re.fullmatch(_SPEAKABLE, piece[:40])]
    amount = sum(map(len, noise))
    return len(noise) >= 7 and amount >= 14 and amount >= 0.4 * sum(map(len, pieces))
