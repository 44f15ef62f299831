"""Parses the lists that an operator types: one entry a line, with comments."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from w3lib.encoding import read_bom

_LINE_END = re.compile(r"\r\n|\r|\n")
_LONG_LIST = 20_000  # characters


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_comment(self) -> bool:
        return self.text.startswith((";", "#"))


@dataclass(frozen=True, slots=True)
class LineError:
    number: int
    message: str


class InvalidLines(ValueError):
    def __init__(self, errors: list[LineError]) -> None:
        super().__init__("; ".join(f"line {error.number}: {error.message}" for error in errors))
        self.errors = errors


def decode_typed(data: bytes) -> str:
    """Decodes a text file: UTF-8, unless it has another encoding's byte order mark. Lines end in LF."""
    encoding, mark = read_bom(data)
    try:
        return _LINE_END.sub("\n", data[len(mark or b"") :].decode(encoding or "utf-8"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidLines([LineError(line, "the file is not UTF-8 text: save it as UTF-8")]) from None


def written_lines(text: str) -> Iterator[Line]:
    """Yields every line that is not blank, trimmed, comments included."""
    for number, raw in enumerate(_LINE_END.split(text), start=1):
        if trimmed := raw.strip().strip("\ufeff\u200b").strip():
            yield Line(number, trimmed)


def text_of(lines: dict[int, str]) -> str:
    """Returns the text that has these lines at their numbers, and blank ones between."""
    return "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))


def entry_lines(text: str) -> Iterator[Line]:
    return (line for line in written_lines(text) if not line.is_comment)


def parse_each[T](text: str, parse: Callable[[Line], T]) -> list[T]:
    """Like `parse_entries`, but caches the results for long lists. `parse` must keep no state."""
    return list((_parse_long if len(text) > _LONG_LIST else parse_entries)(text, parse))


def parse_entries[T](text: str, parse: Callable[[Line], T]) -> list[T]:
    """Raises InvalidLines, with every line for which `parse` raises ValueError."""
    values, errors = [], []
    for line in entry_lines(text):
        try:
            values.append(parse(line))
        except ValueError as error:
            errors.append(LineError(line.number, str(error)))
    if errors:
        raise InvalidLines(errors)
    return values


# Saving checks a list, stores it and compiles it, and most revisions leave the long ones as they were.
_parse_long = lru_cache(maxsize=5)(parse_entries)
