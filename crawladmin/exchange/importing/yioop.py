"""A Yioop crawl.ini, as a crawl's settings."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings, Problem, validate
from crawladmin.exchange.importing.ini import Setting, read_ini
from fetcher.documents.formats import FORMATS
from fetcher.rules.lines import InvalidLines, Line, LineError

# Where a crawl.ini states each option that it can state.
_PLACES = {
    "seeds": ("seed_sites", "url"),
    "allowed": ("allowed_sites", "url"),
    "disallowed": ("disallowed_sites", "url"),
    "file_types": ("indexed_file_types", "extensions"),
    "scope": ("general", "restrict_sites_by_url"),
    "max_depth": ("general", "max_depth"),
    "order": ("general", "crawl_order"),
}
STATED_OPTIONS = tuple(_PLACES)
_OPTION_AT = {place: option for option, place in _PLACES.items()}
_LISTS = ("seeds", "allowed", "disallowed")
_CHOICES = {
    "scope": {
        **dict.fromkeys(("true", "on", "yes", "1"), "allowed"),
        **dict.fromkeys(("false", "off", "no", "0"), "web"),
    },
    "order": {"ac": "breadth", "ad": "importance"},
}
_EXPECTED = {"scope": "true or false", "order": "'ac' (breadth first) or 'ad' (page importance)"}
_HTML_EXTENSIONS = ("htm", "shtml", "xhtml")
_SCRIPT_EXTENSIONS = ("php", "asp", "aspx", "jsp", "cgi", "cfm", "cfml", "do", "pl", "py")
_FORMAT_OF = {name: name for name in FORMATS} | {"txt": "text"}
_FORMAT_OF |= dict.fromkeys(_HTML_EXTENSIONS + _SCRIPT_EXTENSIONS, "html")
_ALWAYS_READ = ("xml", "rss", "gz")  # as sitemaps and feeds
_OWN_SECTION = re.compile(r"^[ \t]*\[(general|seed_sites)\]", re.IGNORECASE | re.MULTILINE)


class Imported(NamedTuple):
    settings: CrawlSettings
    notes: list[str]  # on what was left out, or may surprise


def is_crawl_ini(file_name: str, text: str) -> bool:
    suffix = PurePath(file_name).suffix.lower()
    return suffix == ".ini" or (suffix != ".toml" and _OWN_SECTION.search(text) is not None)


def read_crawl_ini(text: str, stored: CrawlSettings) -> Imported:
    """Raises InvalidLines. The options that no crawl.ini can state keep their values from `stored`."""
    stated: dict[str, list[Setting]] = defaultdict(list)
    unknown = []
    for setting in read_ini(text):
        if option := _OPTION_AT.get((setting.section, setting.key)):
            stated[option].append(setting)
        else:
            unknown.append(setting)
    errors = list(_misspellings(unknown))
    values = stored.as_dict() | {option: getattr(DEFAULTS, option) for option in STATED_OPTIONS}
    for option, found in stated.items():
        try:
            values[option] = _value_of(option, found)
        except ValueError as error:
            errors.append(LineError(found[-1].line, f"{found[-1].key}: {error}"))
    try:
        settings = validate(values, stored)
    except InvalidSettings as invalid:
        errors += [_located(problem, stated.get(problem.option, [])) for problem in invalid.problems]
    if errors:
        raise InvalidLines(sorted(errors, key=lambda error: error.number))
    return Imported(settings, list(_notes(stated, unknown, settings)))


def _value_of(option: str, found: list[Setting]) -> Any:
    if option in _LISTS:
        return [line.text for line in _lines_of(found)]
    if option == "file_types":
        formats = {_FORMAT_OF.get(extension) for extension in _extensions(found)}
        if formats == {None}:
            raise ValueError(f"none of these can be read here; the formats are {', '.join(FORMATS)}")
        return [name for name in FORMATS if name in formats]
    text = found[-1].text.lower()
    if differing := next((each for each in found if each.text.lower() != text), None):
        raise ValueError(f"line {differing.line} gives it another value")
    if option == "max_depth":
        return None if text in ("-1", "−1", "") else text
    if text not in _CHOICES[option]:
        raise ValueError(f"“{found[-1].text}” is not {_EXPECTED[option]}")
    return _CHOICES[option][text]


def _lines_of(found: list[Setting]) -> list[Line]:
    return [line for setting in found for line in setting.value]


def _extensions(found: list[Setting]) -> list[str]:
    return [setting.text.lower().lstrip(".") for setting in found]


def _located(problem: Problem, found: list[Setting]) -> LineError:
    section, key = _PLACES.get(problem.option, ("", problem.option))
    name = f"[{section}]" if problem.option in _LISTS else key
    line = found[0].line if found else 1
    if problem.line and found:
        line = _lines_of(found)[problem.line - 1].number
    return LineError(line, f"{name}: {problem.message}")


def _misspellings(unknown: list[Setting]) -> Iterator[LineError]:
    """A misspelled [disallowed_sites] must not pass as one more option with no meaning."""
    places = {f"{key} in [{section}]": (section, key) for section, key in _OPTION_AT}
    for setting in _first_of_each(unknown):
        for name, (section, key) in sorted(places.items(), key=lambda each: -_similarity(setting, *each[1])):
            is_misplaced = key == setting.key and (section == "general" or not setting.section)
            is_in_a_list = section == setting.section != "general"
            if is_misplaced or is_in_a_list or _similarity(setting, section, key) > 0.85:
                where = f"in [{setting.section}]" if setting.section else "before any section"
                yield LineError(setting.line, f"{setting.key} {where} is unknown; did you mean {name}?")
                break


def _similarity(setting: Setting, section: str, key: str) -> float:
    pairs = ((setting.section, section), (setting.key, key))
    return min(difflib.SequenceMatcher(None, typed[:100], known).ratio() for typed, known in pairs)


def _first_of_each(settings: list[Setting]) -> list[Setting]:
    firsts: dict[tuple[str, str], Setting] = {}
    for setting in settings:
        firsts.setdefault((setting.section, setting.key), setting)
    return list(firsts.values())


def _notes(
    stated: dict[str, list[Setting]], unknown: list[Setting], settings: CrawlSettings
) -> Iterator[str]:
    names = [
        f"{each.key if each.section == 'general' else f'[{each.section}] {each.key}'} (line {each.line})"
        for each in _first_of_each(unknown)
    ]
    if names:
        yield f"These options have no meaning here, and were left out: {', '.join(names)}."
    extensions = dict.fromkeys(_extensions(stated["file_types"]))
    if unread := [each for each in extensions if each not in (*_FORMAT_OF, *_ALWAYS_READ)]:
        yield f"These file types are not indexed here: {', '.join(unread)}."
    if not stated["scope"]:
        yield "restrict_sites_by_url is not given, so the scope is the seeds’ hosts and the allowed sites."
    elif settings.scope == "web":
        yield "restrict_sites_by_url is false, so the whole web is in scope."
