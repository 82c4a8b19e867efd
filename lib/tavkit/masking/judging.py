"""Telling a secret from what only stands where one could: prose, code, a placeholder, a path.

In doubt it is a secret: a masked word costs little.
"""

import re

_PLACEHOLDER = (
    r"\$[{(][A-Za-z_]{2}.*|\$[A-Z_]+|\$[a-z_]+|%[A-Z_]+%|%s|<[A-Za-z_ -]*>?|\{\{.*|\{[A-Za-z_.]*\}?"
    r"|[*.…•]+|(?i:your[_ -][a-z_ -]+)"
)
# A call, an index, an attribute or a type, read on from where the value starts.
_CODE = (
    r"""[A-Za-z_.]{3,80}[(\[](?:["')\]]|[A-Za-z_.]{1,80}[,()\[\]:=])"""
    r"|(?:(?:self|this|os|process|args|config|settings|req|request)\.[A-Za-z_.]{1,80}"
    r"|(?i:[a-z_]{1,40}\.[a-z_.]{0,80}(?:password|token|secret|key))"
    r"|(?i:string|boolean|required|optional|undefined|password|passwd|token|secret|api_?key))"
    r"(?![^\s,;)\]}>\x80-\uffff])"
)
_WORDS = r"(?:[A-Z]?[a-z]{1,15}\b[ /'-]?|[A-Z]{1,15}(?:_|\b))++[!?]*"
_HEX = r"(?:0x|g)?[0-9a-f]{4,}|[0-9A-F]{4,}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_SPEAKABLE = r"(?i)(?=.{3})(?:[^aeiouy\d]{0,3}[aeiouy]{1,3})+[^aeiouy\d]{0,4}|\d{4,}"


def is_not_placeholder(found: re.Match[str]) -> bool:
    return not re.fullmatch(_PLACEHOLDER, found["secret"])


def is_unwordly(found: re.Match[str]) -> bool:
    """Is it neither words nor code? Asked where prose is likely, as after "the password is"."""
    value = found["secret"]
    return len(value) >= 6 and not (
        re.fullmatch(f"{_PLACEHOLDER}|{_WORDS}", value) or _is_code(found)
    )


def is_assigned_secret(found: re.Match[str]) -> bool:
    value = found["secret"]
    if not is_not_placeholder(found):
        return False
    if found["quote"] or found["bracket"]:
        # In `"Password: " + name + "!"` the quote closes a string and opens no value.
        return not re.match(r"[,;)]*(?: |$)", value)
    if len(value) < (6 if value.isalpha() else 4) or _is_code(found):
        return False
    if found["name"].lower() not in ("secret", "token"):
        return True
    # These two are everyday words too: "The secret: always preheat", "next token: 2048".
    goes_on = found["sign"] == ":" and re.compile(",? [a-z]").match(found.string, found.end())
    return not re.fullmatch(r"\d{1,5}" + "|[A-Z]?[a-z]{1,12}" * bool(goes_on), value)


def is_random(found: re.Match[str]) -> bool:
    """Is much of a long run made of pieces that are neither words, numbers nor hexadecimal?"""
    run = found[0][:512].rstrip("=")
    parts = re.split("[+/_-]", run)
    is_path = sum(bool(re.fullmatch("[a-z]{3,}", part)) for part in run.split("/")) >= 2
    if is_path or len(parts) > len(run) / 5:
        return False
    pieces = [p for part in parts if not re.fullmatch(_HEX, part) for p in re.findall(_PIECE, part)]
    noise = [piece for piece in pieces if not re.fullmatch(_SPEAKABLE, piece[:40])]
    share = sum(map(len, noise)) / max(sum(map(len, pieces)), 32)
    return (len(noise) >= 7 and share >= 0.4) or (len(noise) >= 10 and share >= 0.25)


def _is_code(found: re.Match[str]) -> bool:
    return bool(re.compile(_CODE).match(found.string, found.start("secret")))
