"""The INI dialect that Yioop writes. configparser keeps neither repeated `key[]` lines nor line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fetcher.rules.lines import InvalidLines, Line, LineError, written_lines

_SECTION = re.compile(r"\[([^\]]*)\]\s*(?:[;#].*)?")
_ASSIGNMENT = re.compile(r"([\w.-]+)\s*(?:\[\s*\d*\s*\]\s*)?=\s*(.*)")
# Yioop does not escape quotes, so only one that ends the statement closes the value.
_CLOSING = {
    **dict.fromkeys("'‘’", re.compile(r"['‘’](?:\s*;|\s+#|$)")),
    **dict.fromkeys('"“”', re.compile(r'["“”](?:\s*;|\s+#|$)')),
}


@dataclass(frozen=True, slots=True)
class Setting:
    section: str  # in lower case, as is the key
    key: str
    line: int
    value: tuple[Line, ...]  # a quoted value may run over several lines

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.value)


def read_ini(text: str) -> list[Setting]:
    """Raises InvalidLines."""
    settings, errors, section = [], [], ""
    lines = list(written_lines(text))[::-1]
    while lines:
        line = lines.pop()
        if line.is_comment:
            continue
        if header := _SECTION.fullmatch(line.text):
            section = header[1].strip().lower()
        elif not (assignment := _ASSIGNMENT.fullmatch(line.text)):
            errors.append(LineError(line.number, "expected a [section], or a line such as url[] = '…';"))
        else:
            try:
                value = tuple(_value(Line(line.number, assignment[2]), lines))
                settings.append(Setting(section, assignment[1].lower(), line.number, value))
            except ValueError as error:
                errors.append(LineError(line.number, str(error)))
    if errors:
        raise InvalidLines(errors)
    return settings


def _value(first: Line, following: list[Line]) -> Iterator[Line]:
    """Takes the lines that it uses from the end of `following`."""
    closing = _CLOSING.get(first.text[:1])
    if closing is None:
        yield Line(first.number, re.split(r";|\s#\s", first.text)[0].strip())
        return
    line = Line(first.number, first.text[1:])
    while not (end := closing.search(line.text)):
        if not following or any(form.fullmatch(following[-1].text) for form in (_SECTION, _ASSIGNMENT)):
            raise ValueError("the quoted value is not closed")
        yield line
        line = following.pop()
    if _ASSIGNMENT.match(line.text[end.end() :].strip()):
        raise ValueError("write one setting on each line")
    yield Line(line.number, line.text[: end.start()].strip())
