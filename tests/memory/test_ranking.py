import random
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_talks import TALKS, filler, read_talk, refs, talk, texts
from tavkit.recall.speakers import named

UPDATES = [
    ("I live in Amsterdam", "I live in Rome", "where do I live"),
    ("I live in Paris, near the river.", "I moved, and now I live in Oslo.", "where do I live"),
    ("My favourite colour is ultramarine", "My favourite colour is red", "favourite colour"),
    ("The staging server uses port 8080", "The staging server uses port 9443", "staging port"),
    ("我最喜欢的水果是火龙果", "我最喜欢的水果是梨", "我最喜欢什么水果"),
    ("我住在北京", "我现在住在上海", "我住在哪里"),
    ("我的猫叫咪咪", "我的猫改名叫团子了", "我的猫叫什么"),
    ("会議は月曜日です", "会議は木曜日になりました", "会議はいつですか"),
    ("회의는 월요일이야", "회의는 목요일로 바뀌었어", "회의는 언제야"),
]


@pytest.mark.parametrize("path", TALKS, ids=lambda path: path.stem)
def test_evidence_is_found_in_every_style_and_language(library, path):
    turns, questions = read_talk(path)
    library.ingest(turns)
    found = [set(refs(library.search(one["question"], 5))) for one in questions]
    shares = [
        mean(id in hits for id in q["evidence"]) for q, hits in zip(questions, found, strict=True)
    ]
    assert mean(shares) >= (0.7 if path.stem == "short-messages" else 0.85)


def test_an_answer_is_found_by_its_question(library):
    library.ingest(
        filler(6), talk("Ann: Nice day.", "Ann: What is your dog called?", "Bo: Biscuit.")
    )
    [best, *_] = library.search("What is Bo's dog called?")
    assert best["text"] == "Biscuit."
    assert best["explain"]["terms"] == [] and set(best["explain"]["nearby"]) == {"dog", "call"}


def test_context_stops_at_the_end_of_a_session(library):
    library.ingest(talk("Ann: The kiln cracked", session="a") + talk("Bo: Lunch", session="b"))
    assert refs(library.search("kiln")) == ["a1"]


def test_neighbours_are_the_same_however_writes_interleave(library):
    turns, questions = read_talk(TALKS[0])
    sessions = {}
    for turn in turns:
        sessions.setdefault(turn["session"], []).append(turn)
    mixed = library.other("mixed")
    mixed.ingest(*([turn] for row in zip_longest(*sessions.values()) for turn in row if turn))
    library.ingest(turns)
    for question in questions:
        ours, theirs = (one.search(question["question"], 100) for one in (library, mixed))
        assert {h["ref"]: h["score"] for h in ours} == {h["ref"]: h["score"] for h in theirs}


def test_a_speaker_who_is_named_comes_first(library):
    library.ingest(
        talk("Ann Lee: I planted tulips", session="a"), talk("Bo: I planted leeks", session="b")
    )
    assert refs(library.search("What did Ann plant?")) == ["a1", "b1"]
    assert refs(library.search("What did Bo plant?")) == ["b1", "a1"]


@pytest.mark.parametrize(
    ("query", "speaker"),
    [
        ("What does Sarah like?", "Dr. Sarah Connor"),
        ("What did Captain Voss see?", "Captain Voss"),
        ("Что сказал Иван?", "Иван Петров"),
        ("小明喜欢什么", "王小明"),
        ("田中さんの趣味は", "田中太郎"),
        ("지민이는 어디 살아", "김지민"),
        ("クリスマスの予定", None),
        ("who is the captain", None),
    ],
)
def test_a_part_of_a_name_will_do(query, speaker):
    names = ["Dr. Sarah Connor", "Captain Rhea", "Captain Voss", "Иван Петров"]
    names += ["王小明", "田中太郎", "김지민", "アリス"]
    assert list(named(query, names)) == ([speaker] if speaker else [])


def test_the_user_is_meant_by_i(library):
    library.ingest(
        talk("user: my editor is helix", session="a"),
        talk("assistant: An editor can be set in the profile of each shell.", session="b"),
    )
    assert refs(library.search("which editor do I use"))[0] == "a1"


@pytest.mark.parametrize("query", ["walk in March 2025", "walk on 2025-03-09", "2025年3月 walk"])
def test_a_date_picks_among_like_turns(library, query):
    for month in range(1, 7):
        time = f"2025-{month:02}-09T12:00"
        library.ingest(talk("Ann: We went for a walk", session=f"m{month}-", time=time))
    assert refs(library.search(query))[0] == "m3-1"


@pytest.mark.parametrize(("old", "new", "query"), UPDATES)
def test_of_two_like_notes_the_newer_is_first(library, old, new, query):
    moment = datetime(2026, 1, 1, tzinfo=UTC)
    library.add(new, moment + timedelta(minutes=1))  # Time decides, not the order of writing.
    library.add(old, moment)
    assert texts(library.search(query)) == [new, old]
    assert texts(library.recall(query)["hits"]) == [new, old]


@pytest.mark.parametrize(("old", "new", "query"), UPDATES)
def test_of_two_like_turns_the_newer_is_first_whatever_is_around_them(library, old, new, query):
    before = talk(f"Bo: {query}?", f"Ann: {old}", f"Bo: {query}?", session="a", time="2025-01-01")
    after = filler(9, "b", time="2025-06-01")
    after[4]["text"] = new
    library.ingest(before, after, filler(150))
    hits = library.search(query)
    assert texts(hits).index(new) < texts(hits).index(old)
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)


def test_age_buries_nothing_unless_a_half_life_is_asked_for(library):
    library.ingest(
        talk("Ann: The brass key is under the third stone", session="old", time="2026-04-02"),
        talk("Bo: A stone hit my window", session="new", time="2026-06-01"),
    )
    plain = {hit["ref"]: hit["score"] for hit in library.search("brass key stone")}
    decayed = {hit["ref"]: hit["score"] for hit in library.search("brass key stone", half_life=30)}
    assert list(plain) == ["old1", "new1"]
    assert decayed == pytest.approx({"old1": plain["old1"] / 4, "new1": plain["new1"]}, rel=1e-3)


def test_a_key_counts_for_more_than_a_word(library):
    keyed = library.add("She tends the lamp", keys=["lighthouse"])
    library.add("The lighthouse stands on a rock")
    assert library.search("lighthouse")[0]["id"] == keyed["id"]


def test_a_long_text_does_not_win_by_holding_everything(library):
    essay = " ".join(f"word{n}" for n in range(2000)) + " pump valve"
    library.ingest(
        talk("Ann: The pump valve leaks", session="a"), talk(f"Bo: {essay}", session="b")
    )
    assert refs(library.search("pump valve")) == ["a1", "b1"]


def test_the_first_pass_keeps_the_best_among_many_matches(library):
    dice, colours = random.Random(1), ["red", "green", "blue", "amber", "violet", "grey"]
    lines = [f"Ann: {' '.join(dice.sample(colours, 2))} n{n}" for n in range(3000)]
    lines[700] = "Ann: red green blue amber"
    library.ingest(talk(*lines))
    assert "s701" in refs(library.search("red green blue amber", 3))
    assert len(library.search("red", 1500)) == 1500


def test_a_filter_reaches_past_better_hits(library):
    library.ingest(talk("Cy: one heron", session="c"), talk(*["Ann: heron heron marsh"] * 400))
    assert refs(library.search("heron marsh", speakers=["cy"])) == ["c1"]


def test_turns_in_context_do_not_crowd_out_the_rest(library):
    parent, fork = (talk(*["Ann: heron marsh"] * 200, session=name) for name in "pq")
    library.ingest(talk("Bo: one heron", session="old"), parent, fork)
    seen = {turn["id"] for turn in parent + fork} - {"p1"}
    assert refs(library.search("heron marsh", skip_refs=seen)) == ["p1", "old1"]
    assert refs(library.search("heron", skip_refs=seen, keep=lambda i: i.ref != "p1")) == ["old1"]


def test_explained_parts_add_up(library):
    turns, questions = read_talk(TALKS[0])
    library.ingest(turns)
    for question in questions:
        for hit in library.search(question["question"], half_life=300):
            assert sum(hit["explain"]["parts"].values()) == pytest.approx(hit["score"], abs=1e-3)


def test_any_text_is_a_query(library):
    library.ingest(talk("Ann: what's up with c++ and e-mail?", "Bo: 灯塔 on 31 February 9999"))
    pieces = ["may", "31", "2199", "0", "月", "十", "²", "٣", "kind:turn", '"', "\0", "\ud800", " "]

    @given(st.one_of(st.text(), st.lists(st.sampled_from(pieces)).map(" ".join)))
    def check(query):
        assert set(refs(library.search(query) + library.recall(query)["hits"])) <= {"s1", "s2"}

    check()
    for query in ("what's up", "c++", "e-mail", 'e-mail" OR NEAR(*'):
        assert refs(library.search(query))[0] == "s1"
    assert library.search("") == library.search("?!") == []
