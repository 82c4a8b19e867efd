"""The kinds of secret, the surest first. Each pattern takes time in proportion to the text."""

import re
from collections.abc import Callable
from functools import cached_property

from tavkit.masking.judging import (
    is_assigned_secret,
    is_generated,
    is_not_placeholder,
    is_random,
    is_random_segment,
    is_unwordly,
)

MARK = r"\[(?:masked|已脱敏)·[\w -]{1,30}\]"  # Ours, and dsh-dream's.
LONGEST_QUOTE = 4096  # A quote that is not closed by then is taken for an apostrophe.


class Kind:
    """What matches `pattern` is masked: its group `secret` if it has one, else all of it.

    The pattern is tried only on text that holds one of the lower-case `cues` and, if `long`,
    fifteen key characters in a row. `judge` has the last word. A `certain` kind is a credential
    wherever it stands.
    """

    def __init__(
        self,
        name: str,
        cues: list[str],
        pattern: str,
        judge: Callable[[re.Match[str]], bool] | None = None,
        *,
        long: bool = True,
        certain: bool = True,
    ) -> None:
        self.mark, self.cues, self.pattern, self.judge = f"[masked·{name}]", cues, pattern, judge
        self.long, self.certain = long, certain

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def replace(self, text: str) -> str:
        return self.regex.sub(self._masked, text)

    def _masked(self, found: re.Match[str]) -> str:
        group = self.regex.groupindex.get("secret", 0)
        if re.fullmatch(MARK, found[group]) or (self.judge and not self.judge(found)):
            return found[0]
        start, end = found.span(group)
        return found.string[found.start() : start] + self.mark + found.string[end : found.end()]


_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))"  # Also after an escape.
_KEY = "[A-Za-z0-9_-]"
_HYPHENATED_WORDS = rf"[a-z]{{1,14}}(?:-[a-z]{{1,14}}){{1,9}}(?!{_KEY})"
_PRIVATE_KEY = (
    r"(?s)-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{1,40}-----"
    # A block that was pasted without its end.
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}|[\w-]++: [\w,-]+))++(?:\n[\w+/=]++(?!.))?)"
)
# A quoted value runs to its quote. A bare one runs to the next field or to Chinese text, less the
# punctuation of the sentence or code around it. After "=" it may be Chinese itself.
_VALUE = (
    r"""(?:(?P<quote>\\?["'`])|(?P<bracket>[“‘「]))?(?P<secret>"""
    rf"(?(quote)(?:(?!(?P=quote))(?:\\.|[^\n\\])){{1,{LONGEST_QUOTE}}}+(?=(?P=quote))"
    rf"|(?(bracket)[^\n“‘「”’」]{{1,{LONGEST_QUOTE}}}+(?=[”’」])|(?!)))"
    rf"""|(?![=>])(?:(?!{MARK}|[&;,]\w{{1,30}}=|\\[n"]|</|["'`](?!\w))[!-~¡-ӿ])+"""
    r"(?<![.,;:)\]}])|(?:(?<=[=＝])|(?<== ))\w++)"
)
# What may stand between a name and its value: a closing quote, Markdown or a type, then the sign.
_ASSIGNED = (
    r"""(?:\\?["']\]?|\*\*|`|:? &?(?:str|[Ss]tring)(?= ?=))?"""
    r"[ \t]*+(?P<sign>:=|=>|[:=：＝])(?:\*\*(?= ))?[ \t　]*+"
)


def _assignment(name: str, cues: list[str], words: str) -> list[Kind]:
    """A value given to a name that ends in one of `words`, or to such an option of a command."""
    pattern = rf"(?P<name>(?i:{words})){_ASSIGNED}{_VALUE}"
    option = rf"--(?:[a-z]{{1,12}}-){{0,2}}(?:{words}) ++(?!-){_VALUE}"
    return [
        Kind(name, cues, pattern, is_assigned_secret, long=False, certain=False),
        Kind(
            name,
            [f"-{cue}" for cue in cues if cue.isascii()],
            option,
            is_unwordly,
            long=False,
            certain=False,
        ),
    ]


KINDS = [
    Kind("private-key", ["private key"], _PRIVATE_KEY, long=False),
    Kind("jwt", ["eyj"], rf"(?<!{_KEY})eyJ{_KEY}{{8,}}+(?:\.{_KEY}*+){{1,3}}\.{_KEY}++"),
    Kind("api-key", ["sk-"], rf"{_START}sk-(?!{_HYPHENATED_WORDS}){_KEY}{{16,}}"),
    Kind(
        "api-key",
        ["k_live_", "k_test_", "hf_", "npm_", "glpat-"],
        rf"{_START}(?:[sr]k_(?:live|test)_[A-Za-z0-9]{{16,}}|(?:hf|npm)_[A-Za-z0-9]{{30,}}"
        rf"|glpat-{_KEY}{{20,}})",
    ),
    Kind(
        "github-token",
        ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        rf"{_START}(?:gh[pousr]|github_pat)_[A-Za-z0-9_]{{16,}}",
    ),
    Kind("groq-key", ["gsk_"], rf"{_START}gsk_[A-Za-z0-9]{{16,}}"),
    Kind(
        "slack-token",
        ["xox", "xapp-", "hooks.slack"],
        rf"{_START}(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{{10,}}"
        r"|(?<=hooks\.slack\.com/services/)[A-Za-z0-9/]{20,}",
    ),
    Kind("aws-key", ["akia", "asia"], rf"{_START}(?:AKIA[A-Z0-9]{{16,}}|ASIA[A-Z0-9]{{16}}\b)"),
    Kind(
        "google-key",
        ["aiza", "ya29.", "gocspx-"],
        rf"{_START}(?:AIza|ya29\.|GOCSPX-){_KEY}{{20,}}",
    ),
    Kind(
        "bearer",
        ["authorization"],
        r"""(?i)authorization\\?["']?\]? *+[:=：,] *+\\?["']?(?:bearer|basic|token) ++"""
        r"(?P<secret>[A-Za-z0-9._~+/-]{5,}[A-Za-z0-9_~+/-]=*)",
        is_not_placeholder,
        long=False,
    ),
    Kind(
        "bearer",
        ["bearer"],
        r"(?i)bearer ++(?P<secret>[A-Za-z0-9._~+/-]{7,}[A-Za-z0-9_~+/-]=*)",
        is_unwordly,
        long=False,
    ),
    Kind(
        "url-password",
        ["://"],
        r"""://[^\s/:"\[]*+:(?!\d*/|\d{2,5}[?#,])"""  # Not a drive or a port.
        r"""(?P<secret>[^\s/"]+|[^\s"@:]{1,100})@(?=[\w\[])""",
        is_not_placeholder,
        long=False,
    ),
    Kind(
        "url-password",
        ["curl "],
        r""" (?:-u|--user)[ =]["']?[\w.@-]{1,80}+:(?!\d+\s)(?P<secret>[^\s"']++)""",
        is_not_placeholder,
        long=False,
    ),
    *_assignment(
        "password",
        ["pass", "pwd", "密码", "密碼", "口令"],
        "pass(?:word|wd|phrase)|_pass|(?-i:pwd|Pwd|_PWD)|密码|密碼|口令",
    ),
    *_assignment("token", ["token", "令牌"], "token|令牌"),
    *_assignment(
        "api-key",
        ["key", "apikey", "密钥", "秘钥"],
        "(?:api|access|account|app|auth|encryption|master|private|secret|signing)[ _-]?key"
        "|密钥|秘钥",
    ),
    *_assignment("secret", ["secret"], "secret"),
    Kind(
        "secret",  # A variable such as MAPS_KEY or DB_PASSWORD_PROD.
        ["_key", "token_", "secret_", "password_"],
        rf"(?:_KEY|TOKEN|SECRET|PASSWORD)(?:_[A-Z0-9]{{1,12}}){{0,2}}{_ASSIGNED}{_VALUE}",
        is_generated,
        long=False,
        certain=False,
    ),
    Kind(
        "password",
        ["password>"],
        r"<(?ai:password)>(?P<secret>[^<\n]++)</",
        is_not_placeholder,
        long=False,
        certain=False,
    ),
    Kind(
        "password",
        ["password is", "密码是", "密码为"],
        rf"(?i:password is:? ++|密码[是为][：: ]*+){_VALUE}",
        is_unwordly,
        long=False,
        certain=False,
    ),
    Kind("high-entropy", [""], r"[A-Za-z0-9+/_-]{32,}={0,2}", is_random, certain=False),
    Kind("high-entropy", ["/"], rf"(?<=/){_KEY}{{32,}}", is_random_segment, certain=False),
]
