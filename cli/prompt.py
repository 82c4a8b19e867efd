"""tav prompt: build a chat request from a scene, and count tokens."""

from collections.abc import Iterator

import click

from tavkit.base.errors import surviving
from tavkit.base.jsonio import Json
from tavkit.base.text import clip
from tavkit.config import TOKENIZER, Config
from tavkit.scene import Scene

from . import options
from .command import group
from .messages import report
from .output import emit, styled, table
from .scene import each_scene, scene_options

_SENT = ("message", "position", "role", "source", "tokens", "preview")
_LEFT_OUT = ("source", "tokens", "reason")
_SOURCE_WIDTH = 32


@group
def prompt() -> None:
    """Build prompts and count tokens.

    $ tav prompt build --card mira.png --chat chat.jsonl | tav model send
    $ tav prompt tokens mira.png
    """


@prompt.command()
@scene_options
@click.option(
    "--layout",
    type=click.Choice(["tavern", "cache"]),
    help="SillyTavern's order (the default), or one that keeps the provider's prefix cache warm.",
)
@click.option("--explain", is_flag=True, help="List each block, and what was left out and why.")
def build(scenes: Iterator[Scene], layout: str | None, explain: bool) -> None:
    """Turn a scene into the messages and parameters that SillyTavern would send.

    $ tav prompt build --card mira.png --preset preset.json --chat chat.jsonl
    $ tav prompt build --card mira.png --text "Who keeps the lighthouse?" --explain
    $ tav prompt build --card mira.png --chat chat.jsonl --layout cache --set max_context=32000
    """
    from tavkit.prompt.build import build_prompt

    def built(scene: Scene) -> Json:
        return build_prompt(scene, layout=layout, explained=explain).to_json()

    emit(each_scene(scenes, built), view=_explanation if explain else None)


@prompt.command()
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--text", help="Count this text.")
@click.option("--card", "cards", multiple=True, help="Count this card: a file or an asset's name.")
@click.option(
    "--as",
    "kind",
    type=click.Choice(["text", "card", "prompt"]),
    help="Read the files as this, whatever they look like.",
)
@click.option("--model", default="", help="The model, which chooses the tokenizer.")
@click.option("--tokenizer", metavar="NAME", help="cl100k, o200k or a tokenizer.json.")
def tokens(
    paths: tuple[str, ...],
    text: str | None,
    cards: tuple[str, ...],
    kind: str | None,
    model: str,
    tokenizer: str | None,
) -> None:
    """Count the tokens of texts, cards or prompts.

    $ tav prompt tokens mira.png --model gpt-4o
    $ tav prompt tokens --text "Who keeps the lighthouse?"
    $ tav prompt build --card mira.png --chat chat.jsonl | tav prompt tokens
    """
    from tavkit.engines.tokens import tokenizer_for
    from tavkit.workflows.prompt_tokens import count_file, count_text

    config = Config()
    counter = tokenizer_for(model, config.get(TOKENIZER, tokenizer))
    refs = paths if cards or text is not None else options.or_stdin(paths)

    def counts() -> Iterator[Json]:
        if text is not None:
            yield count_text(text, counter)
        for ref, its_kind in [(ref, "card") for ref in cards] + [(ref, kind) for ref in refs]:
            with surviving(report):
                yield from count_file(ref, counter, config, report, kind=its_kind)

    emit(counts(), columns=("tokens", "kind", "name", "file"))


def _explanation(record: Json) -> str:
    told, label = record["explain"], f"{record['id']}: " if "id" in record else ""
    total = f"{told['tokens']} of {told['context']} tokens, in {len(record['messages'])} messages"
    sent = [block | {"source": clip(block["source"], _SOURCE_WIDTH)} for block in told["blocks"]]
    parts = [styled(label + total, bold=True) + "\n", table(sent, _SENT)]
    if told["trimmed"]:
        parts += [styled("Left out", bold=True) + "\n", table(told["trimmed"], _LEFT_OUT)]
    return "\n".join(parts).rstrip()
