from datetime import date

import pytest

from tavkit.recall.dates import Period, periods
from tavkit.recall.words import is_question, query_terms, terms, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Painted PAINTINGS", "paint painting"),
        ("went bought children", "go buy child"),
        ("café naïve Straße", "cafe naive strasse"),
        ("cafe\u0301", "café"),
        ("ＡＢＣ１２３ ｶﾀ", "abc123 カタ"),
        ("don’t", "do not"),
        ("It’s “fine”—isn’t it…\u00a0OK", "it s fine is not it ok"),
        ("load_orders() e-mail", "load orders e mail"),
        ("ПРИВЕТ, мир", "привет мир"),
    ],
)
def test_spellings_of_one_word_give_one_term(one, other):
    assert terms(one) == terms(other)


def test_unspaced_scripts_give_characters_and_pairs():
    assert words("用Python写灯塔。") == ["用", "python", "写", "灯", "塔", "写灯", "灯塔"]
    assert words("등대 とう") == ["등", "대", "등대", "と", "う", "とう"]
    assert words("𠮷野🙂ok") == ["𠮷", "野", "𠮷野", "🙂", "ok"]


def test_stop_words_count_only_when_there_is_nothing_else():
    assert list(query_terms("what is the lighthouse")) == ["lighthous"]
    assert list(query_terms("The Who")) == ["the", "who"]


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("what type of boat", "boat"),
        ("what is the type error", "type error"),
        ("灯塔什么时候", "灯塔"),
        ("為什麼燈塔", "燈塔"),
        ("灯台について", "灯台"),
        ("등대입니까", "등대"),
    ],
)
def test_the_frame_of_a_question_is_not_searched(query, subject):
    assert list(query_terms(query)) == terms(subject)


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Coming? Let me know.", True),
        ("why not postgres", True),
        ("你去吗", True),
        ("行きますか", True),
        ("What a day!", False),
        ("Really? " + "Then it rained. " * 20, False),
    ],
)
def test_questions_are_known_without_their_mark(text, asks):
    assert is_question(text) is asks


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("on 8 May 2023", Period(2023, 5, 8)),
        ("on May 8th, 2023", Period(2023, 5, 8)),
        ("the 8th of May", Period(0, 5, 8)),
        ("2023-05-08", Period(2023, 5, 8)),
        ("in Sept 2023", Period(2023, 9)),
        ("in May", Period(0, 5)),
        ("during 2023", Period(2023)),
        ("2023年5月8日", Period(2023, 5, 8)),
        ("2023년 5월", Period(2023, 5)),
        ("五月八号", Period(0, 5, 8)),
        ("十二月二十三日", Period(0, 12, 23)),
        ("yesterday", Period(2026, 5, 31)),
        ("昨天做了什么", Period(2026, 5, 31)),
        ("2023-05-08T10:00", Period(2023, 5, 8)),
        ("二〇二三年五月", Period(2023, 5)),
        ("一昨日の夜", Period(2026, 5, 30)),
        ("three days ago", Period(2026, 5, 29)),
        ("两天前", Period(2026, 5, 30)),
        ("3일 전에", Period(2026, 5, 29)),
        ("지난주에 뭐 했어", Period(2026, 5, 19, 13)),
        ("Last month", Period(2026, 5)),
        ("上個月去了哪裡", Period(2026, 5)),
        ("May I march with June?", None),
        ("port 8080 and 3 retries", None),
        ("三个月", None),
    ],
)
def test_dates_in_a_query(text, period):
    assert periods(text, date(2026, 6, 1)) == ([period] if period else [])
