"""Details that change from one visit to the next: dates, counters, session tokens, advertisements."""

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

_REACH = 6  # how many words a number may stand from the cue that explains it
_CUE = re.compile(
    r"\b(visit(s|ors?|ed|eurs?|es|as|antes)?|(page)?view(s|ed)|hits|online|counter|times|ago|today|now"
    r"|generated|rendered|served|cached|updated|modified|printed|retrieved|accessed|timestamp|queries"
    r"|session\w*|sid|token|request|besucher\w*|aufrufe|aktualisiert|vues|просмотр\w*|посетител\w*)\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[$€£¥%]|\b(price|cost|usd|eur|gbp|version|kg|mm|cm)\b", re.IGNORECASE)
_DATE_OR_TIME = re.compile(r"\d:\d\d|\d{4}[-/.年]\d\d?[-/.月]\d|\d[-/.]\d\d?[-/.]\d{4}")
_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,}")
_ADVERTISEMENT = re.compile(
    r"\W*(ads?\s*[:–—-]|(advert(isement)?|sponsor(ed)?|promot(ed|ion)|anzeige|werbung|publicité|publicidad"
    r"|реклама)\b)",
    re.IGNORECASE,
)


def without_passing(line: str, is_article: bool) -> str:
    """The line less its passing details.

    A number passes when a word near it says so, as in "1,024 views". In an article a date, time or
    long token needs no such word; on a page with little else it may be the very content.
    """
    words = line.split()
    names = [word.strip(".,()").lower() for word in words]
    kept = []
    for index, (word, name) in enumerate(zip(words, names, strict=True)):
        if name in CALENDAR_WORDS or name in ("am", "pm") or any(map(str.isdigit, word)):
            span = slice(max(index - _REACH, 0), index + _REACH + 1)
            nearby = " ".join(words[span])
            dated = _DATE_OR_TIME.search(nearby) or not CALENDAR_WORDS.isdisjoint(names[span])
            passes = _CUE.search(nearby) or (is_article and (dated or _TOKEN.search(word)))
            if passes and not _FIGURE.search(nearby):
                continue
        kept.append(word)
    return " ".join(kept)


def has_passing_cue(line: str) -> bool:
    """Whether a line is little more than a labelled timestamp or counter."""
    kept = without_passing(line, is_article=False)
    return kept != line and len(kept.split()) <= _REACH


def is_advertisement(line: str) -> bool:
    return bool(_ADVERTISEMENT.match(line))
