"""The sets of bits and the postings, against plain sets."""

import sqlite3
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tavkit.recall import bits
from tavkit.store import postings
from tavkit.store.migrations import migrate

SIZE = 2 * postings.CHUNK
# Runs make lists turn into bitmaps and back, on both sides of a chunk's edge.
RUNS = st.builds(
    lambda start, length: list(range(start, start + length)),
    st.integers(postings.CHUNK - 400, postings.CHUNK + 100),
    st.integers(1, 400),
)
SETS = st.sets(st.integers(0, 299))


@given(SETS, SETS)
def test_bits_are_sets(one, other):
    ours, theirs = bits.from_positions(one, 300), bits.from_positions(other, 300)
    assert bits.oldest_first(bits.without(ours, theirs)) == sorted(one - other)
    assert bits.among(ours, sorted(other), 300) == sorted(one & other)


@given(st.lists(st.tuples(SETS, st.integers(1, 9))), SETS, st.integers(1, 40))
def test_a_tally_gives_the_highest_scores_and_of_equals_the_newest(added, within, count):
    tally, scores = bits.Tally(), Counter()
    for some, amount in added:
        tally.add(bits.from_positions(some, 300), amount)
        scores.update(dict.fromkeys(some, amount))
    best = sorted(within, key=lambda position: (scores[position], position))[-count:]
    assert sorted(tally.best(bits.from_positions(within, 300), count)) == sorted(best)


@given(
    st.lists(st.tuples(st.sampled_from(["add", "remove", "sweep"]), st.sampled_from("ab"), RUNS))
)
def test_postings_follow_any_changes(changes):
    db = sqlite3.connect(":memory:", isolation_level=None)
    migrate(db)
    model = {"a": set(), "b": set()}
    for action, term, run in changes:
        if action == "sweep":
            postings.sweep(db, 1, run)
            model = {name: held - set(run) for name, held in model.items()}
            continue
        for chunk in (0, 1):
            places = [p % postings.CHUNK for p in run if p // postings.CHUNK == chunk]
            postings.change(db, 1, chunk, {term: places}, add=action == "add")
        model[term] = model[term] | set(run) if action == "add" else model[term] - set(run)
    assert postings.counts(db, 1, "ab") == {term: len(held) for term, held in model.items() if held}
    assert bits.oldest_first(postings.holding(db, 1, "a", SIZE)) == sorted(model["a"])
    assert bits.oldest_first(postings.holding(db, 1, "ab", SIZE)) == sorted(model["a"] | model["b"])
