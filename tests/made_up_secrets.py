"""A seeded set of made-up secrets and of harmless look-alikes. No secret is written out here."""

import base64
import json
import random
import string
import uuid

DIGITS = string.digits
ALNUM = string.ascii_letters + DIGITS
URL_SAFE = ALNUM + "_-"
_WORDS = (
    "account adapter backend branch buffer cache channel client config context create default "
    "deploy document error event factory handler html http index json kernel length manager "
    "message migration module network object parser plugin project python query render request "
    "response schema script server session source src storage stream string system test utils "
    "validate version widget worker xml"
)
WORDS = _WORDS.split()
SETTINGS = [
    "{}",
    "Try {} and tell me what happens.",
    "我的配置是{}，请检查一下。",
    "```\n{}\n```",
    "- first\n- {}\n- last",
    "It failed ({}).",
]
ASSIGNMENTS = [
    "{name}={value}",
    "{name} = {value}",
    "{name}: {value}",
    "{name}：{value}",
    "{name}='{value}'",
    '{name} = "{value}"',
    '{{"{name}": "{value}", "user": "ann"}}',
    '{{\\"{name}\\":\\"{value}\\"}}',
    "export MY_{upper}={value}",
    "https://example.com/a?{name}={value}&page=2",
    'env["{upper}"] = "{value}"',
    "**{name}:** `{value}`",
]
NAMES = ["password", "Password", "passwd", "token", "access_token", "api_key", "apiKey", "secret"]
PROSE = [
    "The secret: always preheat the oven.",
    "The password is wrong, so reset it.",
    "A bearer token is sent with each request.",
    "Set max_tokens=4096 and token_count: 123456.",
    "def login(user: str, password: str, token: Optional[str] = None):",
    "token = get_token(request)",
    'api_key = os.environ["API_KEY"]',
    "password: ${DB_PASSWORD}",
    "api_key: <your key here>",
    "apiKeyEnv: MY_GATEWAY_API_KEY",
    "if token == expected: pass",
    "self.password = password",
    "Authorization: Bearer $TOKEN",
    "A task-oriented-risk-assessment of sk-learn-compatible-estimators.",
    "See http://localhost:8080/@scope/pkg or git@example.com:team/repo.git",
    "密码：请联系管理员。令牌已经过期了。",
    "Run it with --token file or --password-stdin.",
    "PWD=/home/user/project",
]


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def run(self, alphabet, least, most=None):
        return "".join(self.random.choices(alphabet, k=self.random.randint(least, most or least)))

    def words(self, least, most):
        return self.random.sample(WORDS, self.random.randint(least, most))

    def pick(self, *choices):
        return self.random.choice(choices)

    def base64(self, size):
        return base64.b64encode(self.random.randbytes(size)).decode()

    def password(self):
        word = self.pick(*WORDS)
        return self.pick(
            self.run(ALNUM, 8, 24),
            f"{word.title()}{self.run(DIGITS, 2, 4)}{self.pick('!', '#', '$', '')}",
            f"{self.run(ALNUM, 4)}{self.pick('#', '$', '%', '@', '*', '+')}{self.run(ALNUM, 5)}",
            "-".join(self.words(3, 4)),
            self.run(ALNUM + "!@#$%^&*()-_+", 12, 20),
            self.run("0123456789abcdef", 32),
        )

    def jwt(self):
        parts = [{"alg": "HS256"}, {"sub": self.run(ALNUM, 8)}]
        encoded = [base64.urlsafe_b64encode(json.dumps(p).encode()).decode() for p in parts]
        return ".".join([*(part.rstrip("=") for part in encoded), self.run(URL_SAFE, 43)])

    def private_key(self):
        label = self.pick("", "RSA ", "EC ", "OPENSSH ") + "PRIVATE" + " KEY-----"
        body = [self.base64(48) for _ in range(3)]
        end = self.pick([f"-----END {label}"], [])
        return self.pick("\n", "\r\n", "\\n").join([f"-----BEGIN {label}", *body, *end]), body[-1]

    def secrets(self):
        """One of each kind: {kind: (its text, the part that must not get out)}."""
        bare = {
            "sk": "sk-" + self.pick("", "proj-", "ant-api03-") + self.run(URL_SAFE, 20, 90),
            "github": self.pick("ghp", "gho", "ghu", "ghs", "ghr", "github_pat")
            + "_"
            + self.run(ALNUM, 36),
            "groq": "gsk_" + self.run(ALNUM, 52),
            "slack": f"xox{self.pick(*'baprs')}-{self.run(DIGITS, 11)}-{self.run(ALNUM, 24)}",
            "aws": self.pick("AKIA", "ASIA") + self.run(string.ascii_uppercase + "234567", 16),
            "google": "AIza" + self.run(URL_SAFE, 35),
            "jwt": self.jwt(),
            "high-entropy": self.pick(
                self.run(ALNUM, 32, 64),
                self.run(URL_SAFE, 40, 64),
                self.run(string.ascii_lowercase + DIGITS, 40, 64),
                self.run(string.ascii_uppercase + "234567", 40, 52),
                self.base64(self.pick(30, 32, 48)),
            ),
        }
        bearer, in_url, value = self.run(URL_SAFE, 16, 40), self.password(), self.password()
        name = self.pick(*NAMES)
        assignment = self.pick(*ASSIGNMENTS).format(name=name, upper=name.upper(), value=value)
        return {kind: (secret, secret) for kind, secret in bare.items()} | {
            "bearer": (f'curl -H "Authorization: Bearer {bearer}"', bearer),
            "private-key": self.private_key(),
            "url": (f"{self.pick('postgres', 'https')}://ann:{in_url}@db.example.com/app", in_url),
            "assignment": (assignment, value),
        }

    def harmless(self):
        """One of each kind of text that must stay as it is."""
        digest = self.random.randbytes(32).hex()
        name = uuid.UUID(int=self.random.getrandbits(128), version=4)
        return {
            "git hash": self.pick(
                digest[:40], digest[:7], f"sha256:{digest}", f"v1.2-14-g{digest[:40]}"
            ),
            "uuid": self.pick(str(name), str(name).upper(), f"session-{name}", f"{name}_{name}"),
            "path": self.pick("/", "./", "~/", "")
            + "/".join(self.words(4, 8))
            + self.pick("", "/V2Main.py", f"/{name}"),
            "url": f"https://example.com/{'/'.join(self.words(2, 3))}/commit/{digest[:40]}#L10-L20",
            "identifier": self.pick(
                "".join(word.title() for word in self.words(5, 8)) + self.pick("", "V2", "Utf8"),
                "_".join(self.words(5, 8)),
                "_".join(self.words(5, 8)).upper(),
                "2026-01-15-" + "-".join(self.words(4, 7)),
            ),
            "prose and code": self.pick(*PROSE),
        }

    def within_text(self, text):
        return self.pick(*SETTINGS).format(text)


def errors(mask, seed, rounds):
    """{kind: texts} of the secrets that got out, and of the harmless texts that were changed.

    A secret got out if any eight of its characters in a row did, or all of a shorter one.
    """
    maker, missed, spoiled = Maker(seed), {}, {}
    for _ in range(rounds):
        for kind, (text, secret) in maker.secrets().items():
            masked = mask(text := maker.within_text(text))
            around = text.replace(secret, " ") + " [masked·password]"
            pieces = (secret[at : at + 8] for at in range(max(1, len(secret) - 7)))
            leaked = any(piece in masked and piece not in around for piece in pieces)
            missed.setdefault(kind, []).extend([text] * leaked)
        for kind, text in maker.harmless().items():
            text = maker.within_text(text)
            spoiled.setdefault(kind, []).extend([text] * (mask(text) != text))
    return missed, spoiled
