"""Recognises text that changes with each fetch: dates, counters, session tokens, advertisements."""

import re

# English, German, French, Spanish, Italian, Portuguese, Dutch, Russian, Chinese and Japanese.
# Stored skeletons depend on this list.
_CALENDAR_NAMES = """
january february march april may june july august september october november december
jan feb mar apr jun jul aug sep sept oct nov dec
monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun
januar februar märz mai juni juli oktober dezember montag dienstag mittwoch donnerstag freitag samstag sonntag
janvier février mars avril juin juillet août septembre octobre novembre décembre
lundi mardi mercredi jeudi vendredi samedi dimanche
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
lunes martes miércoles jueves viernes sábado domingo
gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
lunedì martedì mercoledì giovedì venerdì sabato domenica
janeiro fevereiro março maio junho julho setembro outubro novembro dezembro segunda terça quarta quinta sexta
januari februari maart mei augustus maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
понедельник вторник среда четверг пятница суббота воскресенье 年 月 日
"""
_ORDINALS = ["1st", "2nd", "3rd", "21st", "22nd", "23rd", "31st", *(f"{day}th" for day in range(4, 31))]
CALENDAR_WORDS = frozenset(_CALENDAR_NAMES.split() + _ORDINALS)

_CUE_DISTANCE = 6  # how many words a number may stand from the word that explains it
_DATE_DISTANCE = 2
_CUE = re.compile(
    r"\b(visit(s|ors?|ed|eurs?|es|as|antes)|(page)?view(s|ed)|hits|online|counter|read \S+ times|ago"
    r"|generated|rendered|served|cached|updated|modified|printed|retrieved|accessed|timestamp|queries"
    r"|(server|current|local) time|(php|j)?sess(ion)?_?id|sid|(request|trace)[ _-]id"
    r"|besucher\w*|aufrufe|aktualisiert|vues|просмотр\w*|посетител\w*)\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[$€£¥%]|\b(price|cost|usd|eur|gbp|version|kg|mm|cm)\b", re.IGNORECASE)
_DATE_OR_TIME = re.compile(
    r"(?<![\d.:-])(\d\d?:\d\d|\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?!\d)"
)
_SESSION = re.compile(r"\b(session|token|csrf|nonce)", re.IGNORECASE)
_SESSION_TOKEN = re.compile(r"[A-Za-z0-9]{8}")
_BARE_TOKEN = re.compile(r"(?=[0-9]*[A-Za-z])[A-Za-z0-9]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-")
_ADVERTISEMENT = re.compile(
    r"\W*(ads?\s*[:–—-]|(advert(isement)?|sponsored|promoted|anzeige|werbung|publicité|publicidad"
    r"|реклама)\b)",
    re.IGNORECASE,
)


def without_volatile(line: str, is_article: bool) -> str:
    """Returns the line without its volatile words.

    A number is volatile when a word near it says so, as in "1,024 views". In an article a date, time or
    long token needs no such word; on a page with little else it may be the very content.
    """
    words = line.split()
    # In a short line, one such word explains a whole date.
    drop_dates = is_article or (len(words) <= 2 * _CUE_DISTANCE and bool(_CUE.search(line)))
    return " ".join(word for index, word in enumerate(words) if not _is_volatile(words, index, drop_dates))


def _is_volatile(words: list[str], index: int, drop_dates: bool) -> bool:
    word = words[index]
    if not (_is_calendar_word(word) or word.lower() in ("am", "pm") or any(map(str.isdigit, word))):
        return False
    nearby = " ".join(_around(words, index, _CUE_DISTANCE))
    if _FIGURE.search(nearby):
        return False
    if _CUE.search(nearby) or (_SESSION.search(nearby) and _SESSION_TOKEN.search(word)):
        return True
    beside = _around(words, index, _DATE_DISTANCE)
    in_date = _DATE_OR_TIME.search(" ".join(beside)) or any(map(_is_calendar_word, beside))
    return drop_dates and bool(in_date or _BARE_TOKEN.search(word))


def _around(words: list[str], index: int, distance: int) -> list[str]:
    return words[max(index - distance, 0) : index + distance + 1]


def _is_calendar_word(word: str) -> bool:
    word = word.strip(".,()")
    return word.lower() in CALENDAR_WORDS and word not in ("may", "march", "sun", "sat")


def is_stamp(line: str) -> bool:
    """Whether a line is little more than a labelled timestamp or counter."""
    kept = without_volatile(line, is_article=False)
    return kept != line and len(kept.split()) <= _CUE_DISTANCE


def is_advertisement(line: str) -> bool:
    return bool(_ADVERTISEMENT.match(line))
