"""Reads PowerPoint presentations, with their tables and speaker's notes."""

from collections.abc import Iterable, Iterator
from typing import Any

import pptx
from pptx.shapes.group import GroupShape
from pptx.slide import Slide
from pptx.text.text import TextFrame

from fetcher.documents.archive import checked_archive
from fetcher.documents.document import Document
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import tidy_document

_STOCK_TITLE = "PowerPoint Presentation"


def read_pptx(url: str, content_type: str, body: bytes) -> Document:
    presentation = pptx.Presentation(checked_archive(body))
    slides = list(presentation.slides)
    paragraphs = [each for slide in slides for frame in _slide_frames(slide) for each in frame.paragraphs]
    collector = LinkCollector(url)
    for paragraph in paragraphs:
        for run in paragraph.runs:
            if href := _address(run):
                collector.add_in_line(href, run.text, paragraph.text)
    text = "\n".join(paragraph.text for paragraph in paragraphs)
    collector.add_written_urls(text)
    title = presentation.core_properties.title
    return tidy_document(
        "pptx",
        title="" if title == _STOCK_TITLE else title,
        text=text,
        headings="\n".join(slide.shapes.title.text for slide in slides if slide.shapes.title is not None),
        description=presentation.core_properties.subject,
        links=collector.links(),
    )


def _slide_frames(slide: Slide) -> Iterator[TextFrame]:
    yield from _frames(slide.shapes)
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        yield notes


def _frames(shapes: Iterable[Any]) -> Iterator[TextFrame]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _frames(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame
        elif getattr(shape, "has_table", False):
            yield from (cell.text_frame for cell in shape.table.iter_cells())


def _address(run: Any) -> str | None:
    """Returns None for a jump within the presentation: to a slide's part, or by an action with no target."""
    try:
        address = run.hyperlink.address
    except KeyError:
        return None
    return address if address and not address.endswith(".xml") else None
