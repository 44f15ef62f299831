"""Reads Excel workbooks: each sheet's name, then a line for each row."""

import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.packaging.relationship import get_dependents

from fetcher.documents.archive import checked_archive
from fetcher.documents.document import Document
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import tidy_document, up_to_limit


def read_xlsx(url: str, content_type: str, body: bytes) -> Document:
    file = checked_archive(body)
    workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    text = up_to_limit(line for sheet in sheets for line in _lines(sheet))
    collector = LinkCollector(url)
    collector.add_written_urls(text)
    for href in _hyperlinks(zipfile.ZipFile(file)):
        collector.add(href)
    return tidy_document(
        "xlsx",
        title=workbook.properties.title or "",
        text=text,
        headings="\n".join(sheet.title for sheet in sheets),
        description=workbook.properties.subject or "",
        links=collector.links(),
    )


def _lines(sheet: Any) -> Iterator[str]:
    yield sheet.title
    sheet.reset_dimensions()  # many programs write a wrong size
    for row in sheet.iter_rows(values_only=True):
        yield " ".join(str(value) for value in row if value is not None)


def _hyperlinks(archive: zipfile.ZipFile) -> Iterator[str]:
    """openpyxl gives a cell's link only when it holds the whole workbook in memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/_rels/") and name.endswith(".rels"):
            yield from (
                link.Target for link in get_dependents(archive, name) if link.Type.endswith("/hyperlink")
            )
