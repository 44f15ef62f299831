import random
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.schedule import closed_until
from crawladmin.crawls.settings.times import parse_hours, parse_schedule
from crawladmin.crawls.settings.validation import InvalidSettings, validate
from fetcher.rules.lines import InvalidLines

ZONE = "America/Toronto"  # in 2030 its clocks go forward on 10 March, and back on 3 November


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        ("refresh daily at 03:00", "2030-03-09T03:00-05:00", "2030-03-10T03:00-04:00"),
        ("refresh at 02:30", "2030-03-10T00:00-05:00", "2030-03-10T03:30-04:00"),
        ("refresh at 01:30", "2030-11-03T01:30-04:00", "2030-11-04T01:30-05:00"),
        ("Start every Monday and Thurs at 10 PM", "2030-01-01T00:00-05:00", "2030-01-03T22:00-05:00"),
        ("start fri–mon 6:00, 18:00 ; twice", "2030-01-06T07:00-05:00", "2030-01-06T18:00-05:00"),
        ("refresh on day 31 at 00:00", "2030-02-01T00:00-05:00", "2030-02-28T00:00-05:00"),
        ("start 2031-07-01 at 12am", "2030-01-01T00:00-05:00", "2031-07-01T00:00-04:00"),
        ("start 2029-07-01 at 08:00", "2030-01-01T00:00-05:00", None),
    ],
)
def test_the_next_time_follows_the_wall_clock(line, after, expected):
    (entry,) = parse_schedule(line)
    assert entry.next_after(at(after), ZoneInfo(ZONE)) == (expected and at(expected))


@pytest.mark.parametrize(
    ("hours", "now", "opens"),
    [
        ("22:00-06:00", "2030-01-01T23:59:59-05:00", None),
        ("22:00-06:00", "2030-01-02T05:59:59-05:00", "2030-01-02T22:00-05:00"),
        ("sun 22:00 – 06:00", "2030-01-07T05:00-05:00", None),
        ("sun 22:00-06:00", "2030-01-06T05:00-05:00", "2030-01-06T22:00-05:00"),
        ("22:00-06:00", "2030-03-10T06:00-04:00", "2030-03-10T22:00-04:00"),
        ("22:00-06:00", "2030-11-03T05:30-05:00", None),
        ("02:30-04:00", "2030-03-10T01:00-05:00", "2030-03-10T03:00-04:00"),
        ("sun 02:00-02:30", "2030-03-03T03:00-05:00", "2030-03-17T02:00-04:00"),
        ("Weekdays 9am to 5pm\r\nweekends", "2030-01-04T17:00-05:00", "2030-01-05T00:00-05:00"),
        ("00:00-24:00", "2030-01-01T23:59:59-05:00", None),
        ("; none yet", "2030-01-01T12:00-05:00", None),
    ],
)
def test_hours_hold_across_midnight_and_daylight_saving(hours, now, opens):
    crawl = Crawl(options={"fetch_hours": hours, "time_zone": ZONE})
    assert closed_until(crawl, at(now)) == (opens and at(opens))


def test_mistakes_are_named_with_their_line():
    values = {"schedule": ["start at 3:00", "refresh mo at 3:00"], "fetch_hours": "9:00-25:00"}
    with pytest.raises(InvalidSettings) as raised:
        validate(values | {"seeds": "a.test", "time_zone": "america/torronto"})
    for cause in ("schedule, line 2: “mo” is not a day", "“25:00” is not a time", f"did you mean {ZONE}?"):
        assert cause in str(raised.value)


def test_any_line_is_understood_or_refused():
    chance, understood = random.Random(6), 0
    words = ["start", "at", "mon", "fri", "daily", "-", ",", "day", "31", "0", "2030-02-30", "2030-02-03"]
    words += ["3:00", "24:00", "12pm", "9:75", "٣:٠٠"]
    for _ in range(3000):
        line = " ".join(chance.choices(words, k=chance.randint(1, 4)))
        with suppress(InvalidLines):
            assert all(0 < window.length <= 1440 for window in parse_hours(line))
            understood += 1
        with suppress(InvalidLines):
            assert (parse_schedule(f"start {line}")[0].next_after(1.8e9, ZoneInfo(ZONE)) or 0) > 1.8e9
    assert understood > 50
