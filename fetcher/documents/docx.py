"""Reads Word documents."""

import docx
from docx.document import Document as WordDocument
from docx.text.paragraph import Paragraph

from fetcher.documents.archive import checked_archive
from fetcher.documents.document import Document
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import tidy_document

# In tables and text boxes too, but not the second copy of a text box that is kept for old readers.
_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name()='Fallback'])]"
# Unlike Paragraph.text, this takes in tracked insertions, fields and content controls.
_RUNS = "./w:r | ./*[not(self::w:r or self::w:del or self::w:moveFrom)]//w:r"


def read_docx(url: str, content_type: str, body: bytes) -> Document:
    word = docx.Document(checked_archive(body))
    heading_styles = _heading_styles(word)
    collector = LinkCollector(url)
    lines, headings = [], []
    for element in word.element.body.xpath(_PARAGRAPHS):
        line = "".join(run.text for run in element.xpath(_RUNS))
        lines.append(line)
        if element.style in heading_styles:
            headings.append(line)
        for link in Paragraph(element, word).hyperlinks:
            collector.add_in_line(link.address, link.text, line)
    text = "\n".join(lines)
    collector.add_written_urls(text)
    return tidy_document(
        "docx",
        title=_title(word),
        text=text,
        headings="\n".join(headings),
        description=word.core_properties.subject,
        links=collector.links(),
    )


def _heading_styles(word: WordDocument) -> set[str]:
    return {style.style_id for style in word.styles if (style.name or "").startswith(("Heading", "Title"))}


def _title(word: WordDocument) -> str:
    """python-docx makes this title up for a file that has no properties."""
    title = word.core_properties.title
    return "" if title == "Word Document" else title
