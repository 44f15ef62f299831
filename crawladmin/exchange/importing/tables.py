"""Seeds in a table, such as a `rank,domain` list: finding its separator, its header and its addresses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from crawladmin.exchange.importing.candidates import Entry, Skipped, entry_for, looks_like_address, trimmed
from crawladmin.exchange.importing.plain import is_comment, read_line

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_SAMPLE_ROWS = 300
_MAX_LINES_IN_ROW = 50
_ADDRESS_HEADINGS = ("url", "link", "website", "domain", "site", "host", "origin", "address")

Row = tuple[int, list[str]]  # its line, and its cells


@dataclass(frozen=True, slots=True)
class TableFormat:
    separator: str
    columns: frozenset[int]  # those with addresses
    header_line: int = 0
    heading: str = ""

    def __str__(self) -> str:
        numbers = ", ".join(str(column + 1) for column in sorted(self.columns)[:5])
        where = f"the column “{self.heading}”" if self.heading else f"column {numbers}"
        return f"a table separated by {SEPARATORS[self.separator]}, with its addresses in {where}"


def find_table_format(lines: list[str], separator: str | None) -> TableFormat | None:
    """Returns None for text with no columns. With no `separator` given, it tries each."""
    samples = {each: list(islice(_rows(lines, each), _SAMPLE_ROWS)) for each in separator or SEPARATORS}
    best = max(samples, key=lambda each: sum(len(cells) > 1 for _, cells in _with_address(samples[each])))
    rows = _with_address(samples[best])
    divided = [(line, cells) for line, cells in rows if len(cells) > 1]
    if not divided or not (separator or 2 * len(divided) > len(rows)):
        return None
    columns = _address_columns(divided)
    if header := _header(samples[best], divided, columns):
        column = min(columns, key=lambda each: _heading_rank(_cell(header[1], each)))
        return TableFormat(best, frozenset([column]), header[0], _cell(header[1], column))
    if separator or not all(_may_be_one_address(lines[line - 1], best) for line, _ in divided):
        return TableFormat(best, frozenset(columns))
    return None


def read_table(lines: list[str], table: TableFormat) -> Iterator[Entry]:
    for line, cells in _rows(lines, table.separator):
        text = lines[line - 1].strip()
        addresses = [cell for at, cell in enumerate(cells) if cell and at in table.columns]
        if line <= table.header_line:
            yield Skipped(
                line, text, "the header" if line == table.header_line else "a title above the header"
            )
        elif len(cells) == 1 or (is_comment(cells[0]) and not any(map(looks_like_address, addresses))):
            yield from read_line(line, trimmed(text))
        elif is_comment(cells[0]) and len(cells[0]) > 1:
            yield Skipped(line, text, "a comment")
        elif not addresses:
            yield Skipped(line, text, "the address column is empty")
        else:
            label = " · ".join([cell for at, cell in enumerate(cells) if cell and at not in table.columns])
            for address in addresses:
                yield entry_for(line, address, label, text)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Yields the rows that are not empty."""
    at = 0
    while at < len(lines):
        cells, length = _row_at(lines, at, separator)
        if any(cells := [trimmed(cell) for cell in cells]):
            yield at + 1, cells
        at += length


def _row_at(lines: list[str], at: int, separator: str) -> tuple[list[str], int]:
    """Each row is read by itself, so that a stray quote cannot swallow the rows after it."""
    if '"' in lines[at]:
        following = (f"{line.strip(' ')}\n" for line in lines[at : at + _MAX_LINES_IN_ROW])
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            return [" ".join(cell.split()) for cell in next(reader)], reader.line_num
        except csv.Error:
            pass
    return lines[at].split(separator), 1


def _with_address(rows: list[Row]) -> list[Row]:
    return [(line, cells) for line, cells in rows if any(map(looks_like_address, cells))]


def _address_columns(rows: list[Row]) -> tuple[int, ...]:
    filled = Counter(column for _, cells in rows for column, cell in enumerate(cells) if cell)
    found = Counter(
        column for _, cells in rows for column, cell in enumerate(cells) if looks_like_address(cell)
    )
    mostly = [column for column in sorted(found) if 2 * found[column] > filled[column]]
    return tuple(mostly or [found.most_common(1)[0][0]])


def _header(sample: list[Row], data: list[Row], columns: tuple[int, ...]) -> Row | None:
    """Returns the last row above the data with a heading over the addresses."""
    start = next(
        line for line, cells in data if any(looks_like_address(_cell(cells, each)) for each in columns)
    )
    above = [(line, cells) for line, cells in sample if line < start and sum(map(bool, cells)) > 1]
    headers = [row for row in above if _is_heading(_cell(row[1], columns[0])) and not _with_address([row])]
    named = [row for row in headers if _heading_rank(_cell(row[1], columns[0])) < len(_ADDRESS_HEADINGS)]
    # A first row with a rank in it is a bad row of data, not a header.
    unnamed = [row for row in headers if not any(map(str.isdigit, row[1])) and not is_comment(row[1][0])]
    return max(named or unnamed, default=None)


def _is_heading(cell: str) -> bool:
    return bool(cell) and "://" not in cell and not cell.isdigit()


def _heading_rank(heading: str) -> int:
    """A heading that is just `URL` or `Domain` beats one such as `Logo URL`."""
    words = re.findall(r"[a-z]+", heading.lower())
    for rank, name in enumerate(_ADDRESS_HEADINGS):
        if words in ([name], [f"{name}s"]):
            return rank - len(_ADDRESS_HEADINGS)
    return next(
        (rank for rank, name in enumerate(_ADDRESS_HEADINGS) if name in words), len(_ADDRESS_HEADINGS)
    )


def _may_be_one_address(line: str, separator: str) -> bool:
    """Returns whether the separator may be part of a URL, as in example.org/news,12,title.html."""
    text = line.strip()
    is_in_path = looks_like_address(text) and re.match(r"(\w+://)?[^/?,;|]+[/?][^/,;|]", text)
    return bool(is_in_path) and not re.search(rf"\s|/{re.escape(separator)}|[,;|]https?://", text)


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""
