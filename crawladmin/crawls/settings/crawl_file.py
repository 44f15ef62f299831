"""Crawl files: a crawl's name and settings as TOML."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable
from typing import Any

import tomlkit
from django.core.exceptions import ValidationError

from crawladmin.crawls.settings.fields import LinesField, ListField, NameField
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings, Problem, validate
from fetcher.rules.lines import InvalidLines, LineError

MAX_FILE_BYTES = 100 * 1024**2
_STRING = re.compile(
    r'''"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*''', re.DOTALL
)

# What word processors and web pages put into copied text.
_LOOKALIKES = {
    "“”‘’": 'retype the curly quotes as "',
    "\xa0\u202f\u200b": "the line holds a no-break or invisible space: retype its spaces",
    "`": "remove the backticks",
}


def read_crawl_file(
    text: str, stored_settings: Callable[[str], CrawlSettings], given_name: str | None = None
) -> tuple[str, CrawlSettings]:
    """Raises InvalidLines, with the file's own line numbers. `stored_settings` gives a name's secrets."""
    try:
        typed = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InvalidLines([_syntax_error(str(error), text)]) from None
    except RecursionError:
        raise InvalidLines([LineError(1, "not a crawl file: its values are nested too deeply")]) from None
    values = {key.lower(): value for key, value in typed.items()}
    spellings = Counter(map(str.lower, typed))
    problems = [Problem(key, None, "is given twice") for key, count in spellings.items() if count > 1]
    typed_name, name = values.pop("name", ""), ""
    try:
        name = NameField(error_messages={"required": 'is required, as in name = "docs"'}).clean(
            given_name or typed_name
        )
    except ValidationError as error:
        problems.append(Problem("name", None, error.messages[0]))
    try:
        settings = validate(values, stored_settings(name))
    except InvalidSettings as invalid:
        problems += invalid.problems
    if problems:
        errors = [LineError(_line_of(each, text), f"{each.option}: {each.message}") for each in problems]
        raise InvalidLines(sorted(errors, key=lambda error: error.number))
    return name, settings


def write_crawl_file(name: str, settings: CrawlSettings) -> str:
    """Writes the options that differ from their defaults, with secrets masked."""
    defaults = DEFAULTS.as_dict()
    changed = {key: value for key, value in settings.masked().as_dict().items() if value != defaults[key]}
    return "".join(f"{key} = {_written(key, value)}\n" for key, value in {"name": name, **changed}.items())


def _written(key: str, value: Any) -> str:
    if isinstance(OPTIONS.get(key), ListField):
        items = "".join(f"    {tomlkit.string(line).as_string()},\n" for line in value.split("\n"))
        return f"[\n{items}]"
    if isinstance(OPTIONS.get(key), LinesField):
        return '"""\n' + tomlkit.string(f"{value}\n", multiline=True).as_string()[3:].removeprefix("\n")
    return tomlkit.item(value).as_string()


def _syntax_error(message: str, text: str) -> LineError:
    found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", message)
    line = int(found[1]) if found and found[1] else text.rstrip().count("\n") + 1
    cause = message.replace(found[0], "") if found else message
    typed = _STRING.sub("", text.split("\n")[line - 1])
    hints = [hint for characters, hint in _LOOKALIKES.items() if set(characters) & set(typed)]
    if cause == "Invalid value" and not hints:
        hints = ['put text in quotes, as in name = "docs"']
    return LineError(line, f"not valid TOML: {'; '.join([cause, *hints])}")


def _line_of(problem: Problem, text: str) -> int:
    """Returns a problem's line in the file. tomllib keeps no positions, so this counts the strings."""
    key = re.search(rf"""(?im)^[ \t]*\[*["']?{re.escape(problem.option)}["']?[ \t]*[=\].]""", text)
    if key is None:
        return 1
    left = problem.line or 0
    for string in _STRING.finditer(text, key.end()) if left else ():
        if string[0].startswith("#"):
            continue
        lines = tomllib.loads(f"value = {string[0]}")["value"].count("\n") + 1
        if left <= lines:
            opens_with_newline = string[0][3:4] == "\n"
            within = min(left - 1 + opens_with_newline, string[0].count("\n"))
            return text.count("\n", 0, string.start()) + 1 + within
        left -= lines
    return text.count("\n", 0, key.end()) + 1
