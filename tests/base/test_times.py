import pytest

from tavkit.base.errors import TavError
from tavkit.base.times import iso, parse_since, parse_time


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-01-31T14:05:00Z",
        "2025-01-31 15:05:00+01:00",
        "2025-01-31 14:05",
        1738332300,
        1738332300000,
        "1738332300000",
        "January 31, 2025 2:05pm",
        "2:05 pm on 31 January, 2025",
        "Fri, 31 Jan 2025 14:05:00 GMT",
        "2025-1-31 @14h 05m 00s 0ms",
        "2025/1/31 14:05",
        "31/01/2025 14:05",
        "1/31/2025 2:05:00 PM",
        "31.01.2025 14:05",
        "2025年1月31日 14:05",
    ],
)
def test_spellings_of_one_moment(spelling):
    assert iso(parse_time(spelling)) == "2025-01-31T14:05:00.000Z"


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("01/02/2025", "day or the month"),
        ("soon", "not a time"),
        (10**30, "not a time"),
        ("7", "not a"),
    ],
)
def test_what_is_unclear_is_refused(spelling, cause):
    with pytest.raises(TavError, match=cause):
        parse_time(spelling)


def test_an_age_counts_back_from_now():
    assert parse_since("36h", parse_time("2025-01-03")) == parse_time("2025-01-01 12:00")
