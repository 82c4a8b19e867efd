"""Changing preferences: lock, read, change the values, validate, and only then write."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import NamedTuple

from tavkit import files
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.base.times import from_millis, iso, to_millis
from tavkit.config import Config
from tavkit.dsh import documents
from tavkit.dsh.lock import dsh_lock
from tavkit.masking import mask
from tavkit.prefs import changes, choosing
from tavkit.prefs.channels import DEFAULT, OFFICIAL, OFFICIAL_KEY, channel, channels
from tavkit.prefs.remembered import Choice
from tavkit.prefs.retries import Retries
from tavkit.workflows.prefs import Preferences, memory_path, settings_location
from tavkit.workflows.prefs_history import History


class Outcome(NamedTuple):
    """`diff` is None unless it was a dry run."""

    records: list[Json]
    diff: str | None


class Editor:
    """Each method is one change, which is written whole or not at all."""

    def __init__(
        self, config: Config, report: Report, *, profile: str | None = None, dry_run: bool = False
    ) -> None:
        self.config, self.report, self.profile, self.dry_run = config, report, profile, dry_run

    def add(
        self, provider: str, fields: Json, models: Sequence[Json], *, replace: bool = False
    ) -> Outcome:
        """The first channel becomes the default, unless dsh's built-in one has a key."""

        def change(prefs: Preferences) -> list[Json]:
            is_first = prefs.is_unset() and not prefs.key(OFFICIAL_KEY)
            changes.add_channel(prefs.settings, provider, fields, models, replace=replace)
            if is_first:
                changes.set_default(prefs.settings, prefs.choose(provider))
            return [prefs.get(provider)]

        return self._edit(change)

    def set(
        self,
        provider: str,
        model: str | None = None,
        *,
        effort: str | None = None,
        efforts: str | None = None,
        retries: Retries | None = None,
    ) -> Outcome:
        """Declaring tiers or retries chooses nothing, unless an effort is given too."""
        tiers = None if efforts is None else changes.parse_tiers(efforts)
        chooses = effort is not None or (tiers is None and retries is None)

        def change(prefs: Preferences) -> list[Json]:
            found = channel(prefs.settings, provider)
            default = choosing.default_choice(prefs.settings)
            is_default = provider == (default.provider if default else OFFICIAL)
            # With no model named, the default keeps its own, whatever older logs may say.
            own = default.model if default and is_default and found.serves(default.model) else None
            name = model or own
            if retries is not None:
                changes.set_retries(prefs.settings, found, retries)
            if tiers is not None:
                name = prefs.choose(provider, name).model
                changes.set_tiers(prefs.settings, found, name, tiers)
            if chooses:
                _select(prefs, prefs.choose(provider, name, effort), as_default=is_default)
            if tiers is not None and name == own:
                changes.refit_default(prefs.settings, self.report)
            return [prefs.get(provider, name)]

        return self._edit(change, History(self.config, self.report) if chooses else None)

    def use(self, provider: str, model: str | None = None) -> Outcome:
        def change(prefs: Preferences) -> list[Json]:
            _select(prefs, prefs.choose(provider, model), as_default=True)
            return [prefs.get(provider)]

        return self._edit(change, History(self.config, self.report))

    def learn(self) -> Outcome:
        """The records are the choices that were newer than what was remembered."""
        return self._edit(None, History(self.config, self.report, whole=True))

    def reset(self, provider: str | None = None) -> Outcome:
        """Forget one channel, or all. The logs are read too, or `use` would bring it all back."""

        def change(prefs: Preferences) -> list[Json]:
            if provider is not None and provider not in prefs.memory.channels:
                channel(prefs.settings, provider)  # Refuses a mistyped name.
            forgotten = [name for name in prefs.memory.channels if provider in (None, name)]
            for name in forgotten:
                prefs.memory.forget(name)
            return [{"provider": name} for name in forgotten]

        return self._edit(change, History(self.config, self.report))

    def _edit(
        self, change: Callable[[Preferences], list[Json]] | None, history: History | None = None
    ) -> Outcome:
        """Learn from the history, if there is one, and then make the change."""
        location = settings_location(self.config, self.profile)
        guarded = [*location.locks(), memory_path(self.config)]
        with ExitStack() as locks:
            for path in () if self.dry_run else guarded:
                files.make_private_folder(path.parent)
                locks.enter_context(dsh_lock(path))
            prefs = Preferences(self.config, location)
            before = prefs.findings()
            learned = _learn(prefs, history) if history else []
            records = change(prefs) if change else learned
            self._validate(before, prefs.findings())
            if self.dry_run:
                return Outcome(records, _masked_diff(prefs))
            documents.save(prefs.documents())
            if history:
                history.save(choosing.default_choice(prefs.settings))
            return Outcome(records, None)

    def _validate(self, before: list[Finding], after: list[Finding]) -> None:
        """Refuse a new error. An old one is only pointed out, so that mending can go on."""
        for found in after:
            if found.severity == "error" and found not in before:
                raise TavError(found.message, file=found.file, place=found.pointer)
        for found in after:
            if found.severity == "error" or found not in before:
                self.report(found._replace(severity="warning"))


def _masked_diff(prefs: Preferences) -> str:
    diff = documents.diff(prefs.documents())
    secrets = (secret for each in channels(prefs.settings).values() for secret in each.secrets)
    for secret in sorted(secrets, key=len, reverse=True):
        diff = diff.replace(secret, "[key]")
    return mask(diff)


def _learn(prefs: Preferences, history: History) -> list[Json]:
    default = choosing.default_choice(prefs.settings)
    last_set = {name: prefs.memory.updated_at(name) for name in prefs.memory.channels}
    newest, learned = max(last_set.values(), default=0), {}
    for millis, choice in history.choices(default, prefs.files.source(DEFAULT)):
        if millis > last_set.get(choice.provider, 0):
            prefs.memory.remember(choice, millis, is_newest=millis >= newest)
            when = iso(from_millis(millis))
            learned[choice.provider, choice.model] = {**choice._asdict(), "time": when}
    return sorted(learned.values(), key=lambda record: record["time"])


def _select(prefs: Preferences, choice: Choice, *, as_default: bool) -> None:
    now = to_millis(datetime.now(UTC))
    if as_default:
        if leaving := choosing.default_choice(prefs.settings):
            prefs.memory.fill_in(leaving, now)
        changes.set_default(prefs.settings, prefs.chooser(choice.provider).with_effort(choice))
    # A log from a clock that runs ahead must not undo this choice.
    prefs.memory.remember(choice, max(now, prefs.memory.updated_at(choice.provider)))
