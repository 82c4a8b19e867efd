"""Settings with one change each, and whether real dsh trips on it. `make test-dsh` tries some."""

import textwrap

SOUND = """\
llm-pi-ai:
  providers:
    main:
      api: openai-completions
      baseURL: URL
      apiKeyEnv: MOCK_API_KEY
      models:
        - id: big
          reasoningEfforts: {off: null, high: high}
    other: &other
      api: "openai-completions"
      baseURL: "URL"
      apiKeyEnv: OTHER_KEY
      retryPolicy: {mode: normal, maxRetries: 2}
      models: [{id: small}]
agent-default-model:
  provider: main
  model: big
  reasoningEffort: high
"""
_POLICY, _KEY, _SMALL = "{mode: normal, maxRetries: 2}", "apiKeyEnv: OTHER_KEY", "{id: small}"
_TIERS = "reasoningEfforts: {off: null, high: high}"


def _field(line):
    return _KEY, f"{_KEY}\n      {line}"


# Name: (old text, new text, the code of the error or None).
CHANGES = {
    "off became false": ("off: null", "false: null", "drops-providers"),
    "tiers as a list": (_SMALL, "{id: small, reasoningEfforts: [low]}", "drops-providers"),
    "tiers as true": (_SMALL, "{id: small, reasoningEfforts: true}", "drops-providers"),
    "a tier with no word": ("high: high}", "high: null}", "unusable-model"),
    "only off": (", high: high}", "}", "unusable-model"),
    "a model id as a number": (_SMALL, "{id: 4.5}", "drops-providers"),
    "a model with no id": (_SMALL, "{name: small}", "drops-providers"),
    "models as a mapping": ("[{id: small}]", "{small: {}}", "drops-providers"),
    "an unknown api": ('"openai-completions"', "openai", "drops-providers"),
    "a policy with no mode": (_POLICY, "{maxRetries: 2}", "drops-providers"),
    "a policy with a typo": (_POLICY, "{mode: normal, retries: 2}", "drops-providers"),
    "a count as text": (_POLICY, "{mode: normal, maxRetries: '2'}", "drops-providers"),
    "a count below zero": (_POLICY, "{mode: normal, maxRetries: -1}", "drops-providers"),
    "an empty policy": (_POLICY, "", "drops-providers"),
    "no codes": (_POLICY, "{mode: normal, retryableCodes: []}", "drops-providers"),
    "a backoff that shrinks": (
        _POLICY,
        "{mode: normal, backoff: {initialDelayMs: 20000}}",
        "drops-providers",
    ),
    "retries on the provider": (*_field("maxRetries: 3"), "drops-providers"),
    "a header with a space": (*_field("headers: {x y: z}"), "drops-providers"),
    "no kind of input": (*_field("defaultInput: []"), "drops-providers"),
    "a key for its name": (_KEY, "apiKeyEnv: sk-abc", "drops-providers"),
    "an effort as false": ("reasoningEffort: high", "reasoningEffort: false", "default-ignored"),
    "a default with no model": ("  model: big\n", "", "unknown-model"),
    "an undeclared effort": ("reasoningEffort: high", "reasoningEffort: max", "undeclared-effort"),
    "an unknown model": ("model: big", "model: bigger", "unknown-model"),
    "an unknown channel": ("provider: main", "provider: mane", "unknown-channel"),
    "a misspelt deepseek-official": (
        "provider: main",
        "provider: deepseek-offical",
        "unknown-channel",
    ),
    "a name that only starts like one in the catalog": (
        "agent-default-model:\n  provider: main",
        "    openai-proxy: {baseURL: URL, apiKeyEnv: MOCK_API_KEY, models: [{id: big}]}\n"
        "agent-default-model:\n  provider: openai-proxy",
        "unusable-channel",
    ),
    "a model listed twice": (_TIERS, f"{_TIERS}\n        - id: big", "unusable-model"),
    "a switch of another API": (
        _TIERS,
        f"{_TIERS}\n          compat: {{supportsTemperature: true}}",
        "unusable-model",
    ),
    "no base URL": ("      baseURL: URL\n", "", "unusable-channel"),
    "a merge key": ("baseURL: URL", '<<: {baseURL: "URL"}', "merge-key"),
    "a repeated key": (*_field("api: openai-completions"), "unreadable"),
    "off as a word": ("reasoningEffort: high", "reasoningEffort: off", None),
    "an alias": ("agent-default", "    third: *other\nagent-default", None),
    "a leftover count": (_POLICY, "{mode: always, maxRetries: -1}", None),
    "an empty backoff": (_POLICY, "{mode: normal, backoff: null}", None),
    "an unknown field": (*_field("note: mine"), None),
    "a name that YAML 1.1 reads as false": (*_field("displayName: no"), None),
}


def changed(name, url="http://127.0.0.1:1/v1"):
    old, new, _ = CHANGES[name]
    assert SOUND.count(old) == 1
    return SOUND.replace(old, new).replace(": URL", f": {url}").replace('"URL"', f'"{url}"')


def as_rows(settings):
    """The text of a settings.yaml as that of a cordis.patch.yml."""
    rows = []
    for line in settings.splitlines(keepends=True):
        name, colon, rest = line.partition(":")
        if colon and line[0].isalpha():
            rows.append(f"- id: {name}\n  config:{rest}")
        elif not line.startswith("---"):
            rows.append(textwrap.indent(line, "  "))
    return "".join(rows)
