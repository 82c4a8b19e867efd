"""A draft's templates. The budget has seen only their source, and the lore scan none of their
wishes, so they may ask for the draft to be made again. It then starts from the same variables."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from tavkit.base.jsonio import Json
from tavkit.lore.history import Chat
from tavkit.prompt import outgoing
from tavkit.prompt.blocks import Block, Omission, sources
from tavkit.prompt.budget import REPLY_TOKENS, price
from tavkit.prompt.draft import Draft
from tavkit.templates import books, inject, stored, syntax
from tavkit.templates.entries import GENERATE, INJECT, Scripted, Source
from tavkit.templates.places import Template
from tavkit.templates.runner import GENERATING, Runner
from tavkit.templates.settings import setting
from tavkit.templates.start import Variables

_NEW_TURNS = ("normal", "regenerate", "swipe")


class Scripting:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.scene, self.retry = draft, draft.scene, draft.retry
        self.survey, chat = draft.survey, draft.scene.chat
        if self.scene.type == "swipe" and chat:
            chat = Chat(chat).first(len(chat) - 1)
        self.runner = Runner(replace(self.scene, chat=draft.whole_chat), GENERATING, chat)
        self.runner.seed = self.retry.seed
        kept = stored.kept(self.scene)
        if self.scene.type in _NEW_TURNS:
            for name in ("injections", "regexes"):
                alive = (one for one in kept.get(name, ()) if one.get("turns"))
                stored.keep(self.scene, name, [one | {"turns": one["turns"] - 1} for one in alive])
        queued = {
            (one.get("book"), one.get("slot")): one.get("force") for one in kept.get("queued", ())
        }
        self.retry.wanted = queued | self.retry.wanted
        stored.keep(self.scene, "queued", None)
        Variables(self.runner, self.survey).start(end=len(chat))

    def prepare_books(self) -> None:
        draft = self.draft
        prepared = books.Prepared(self.runner, self.survey, self.retry.wanted)
        self.scene.books, draft.forced = prepared.books, prepared.forced
        draft.unsteady = {
            one.entry.id
            for one in self.survey.entries
            if one.decorators.keys() & {"@@if", "@@preprocessing"}
        }
        draft.omissions += (Omission(_source(one), "its @@if is false") for one in prepared.unmet)
        draft.budget.held += self.retry.held
        self.runner.pull()

    def render(self) -> None:
        draft, runner = self.draft, self.runner
        paid = [copy(block) for block in draft.blocks]
        messages: dict[int | None, list[Block]] = defaultdict(list)
        for block in filter(lambda block: block.text, draft.blocks):
            messages[block.message].append(block)
            if block.index is not None and not self._is_unsent(block):
                block.text, block.literal = syntax.without_tags(block.text), True
        self._rewrite()
        self._run(list(messages.values()))
        self._rewrite()
        blocks = [block for block in draft.blocks if block.text]
        for block, text in zip(blocks, runner.finished([one.text for one in blocks]), strict=True):
            block.text = text if text == block.text or text.strip() else ""
        runner.save()
        injections = stored.kept(self.scene).get("injections", ())
        stored.keep(self.scene, "injections", [one for one in injections if one.get("turns")])
        outgoing.write_messages(draft)
        self._ask_for_more(paid)

    def _is_unsent(self, block: Block) -> bool:
        """Whether it is the message given with --text, whose scripts nothing has run yet."""
        record = self.scene.record
        is_last = block.index == len(self.scene.chat) - 1
        return is_last and bool(record.get("typed")) and "story" not in record

    def _rewrite(self) -> None:
        blocks = [block for block in self.draft.blocks if block.text]
        last = len(self.runner.host.chat) - 1
        passages: list[Json] = [
            {"role": block.role, "lore": block.source.startswith("lore:")}
            | ({} if block.index is None else {"depth": last - block.index})
            for block in blocks
        ]
        texts = self.runner.rewritten([block.text for block in blocks], passages, "prompt")
        for block, text in zip(blocks, texts, strict=True):
            block.text = text

    def _run(self, messages: list[list[Block]]) -> None:
        """Each message in turn, between the GENERATE entries that join it. Then @INJECT."""
        scene, roles = self.scene, [blocks[0].role for blocks in messages]
        texts = [_text(blocks) for blocks in messages]
        joining: dict[tuple[int, bool], list[Scripted]] = defaultdict(list)
        for scripted in self._firing(GENERATE, texts):
            for spot in inject.generate_spots(scene.js, scripted, texts):
                joining[spot].append(scripted)
        done: list[str] = []

        def joined(at: int, is_after: bool) -> str:
            start = len(done)
            for scripted in joining.get((at, is_after), ()):
                data = _generate_data(scripted, at, roles, texts, done)
                done.append(self.runner.entry(scripted, data))
            return "".join(done[start:])

        for at, blocks in enumerate(messages):
            before = joined(at, False)
            self._run_message(blocks)
            done.append(_text(blocks))
            after = joined(at, True)
            filled = [block for block in blocks if block.text] or blocks
            filled[0].text = before + filled[0].text
            filled[-1].text += after
        if setting(scene, "template_inject"):
            self._inject(messages, roles)
            return
        for scripted in self.survey.doing(INJECT):
            self.draft.omissions.append(Omission(_source(scripted), "template_inject is off"))

    def _run_message(self, blocks: list[Block]) -> None:
        if not any("<%" in block.text and not block.literal for block in blocks):
            return
        parts = [Source(block.source, block.text) for block in blocks]
        inert = [part for part, block in zip(parts, blocks, strict=True) if block.literal]
        text = self.runner.run(Template(parts, self._origins, inert))
        blocks[0].source = sources(blocks)
        for block in blocks:
            block.text = ""
        blocks[0].text = text if text.strip() else ""

    def _inject(self, messages: list[list[Block]], roles: list[str]) -> None:
        blocks, texts = self.draft.blocks, [_text(blocks) for blocks in messages]
        for scripted in self._firing(INJECT, texts):
            spot = inject.inject_spot(self.scene.js, scripted, roles, texts)
            if not (spot and (text := self.runner.entry(scripted)).strip()):
                continue
            block = Block(_source(scripted), spot[1], text, steady=False)
            block.heading = True  # It stays a message of its own.
            at = blocks.index(messages[spot[0]][0]) if messages[spot[0] :] else len(blocks)
            block.position = blocks[min(at, len(blocks) - 1)].position if blocks else block.position
            blocks.insert(at, block)

    def _firing(self, job: str, texts: list[str]) -> list[Scripted]:
        entries = self.survey.doing(job)
        return entries and books.firing(self.scene, entries, "\n".join(texts))

    def _origins(self) -> Iterator[Source]:
        draft = self.draft
        for placed in draft.lore.placed:
            yield Scripted(placed.entry, "").source._replace(text=placed.text)
        own = (block for slot in draft.slots if not slot.filled for block in slot.blocks)
        for block in (*draft.card.values(), *own):
            yield Source(block.source, block.text)

    def _ask_for_more(self, paid: list[Block]) -> None:
        """Another round is due for entries that `activewi` asked for, or output that overflows."""
        draft, retry, budget = self.draft, self.retry, self.draft.budget
        wanted = retry.wanted | self.runner.host.activated
        retry.seed, retry.due, retry.wanted = self.runner.seed, wanted != retry.wanted, wanted
        room = budget.limit - REPLY_TOKENS
        bound = sum(price(block, self.scene.tokenizer.at_most) for block in draft.blocks)
        if bound > room and not draft.warning and (cost := budget.cost(*draft.blocks)) > room:
            growth = cost - budget.cost(*paid)
            retry.due |= growth > retry.held
            retry.held = max(retry.held, growth)


def _text(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.text)


def _source(scripted: Scripted) -> str:
    return f"lore:{scripted.entry.book}#{scripted.entry.uid}"


def _generate_data(
    scripted: Scripted, at: int, roles: list[str], texts: list[str], done: list[str]
) -> Json:
    """What a GENERATE entry sees. The whole prompt is sent only to one that names it."""
    data: Json = {}
    if scripted.where.startswith("REGEX:"):
        data = {"matched_message": texts[at], "matched_message_index": at}
        data["matched_message_role"] = roles[at]
    if "generateBuffer" in (code := scripted.entry.data.get("content") or ""):
        data["generateBuffer"] = "".join(done)
    if "generateData" in code:
        data["generateData"] = [
            {"role": r, "content": t} for r, t in zip(roles, texts, strict=True)
        ]
    return data
