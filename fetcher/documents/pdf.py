"""Reads the text layer of a PDF."""

import ctypes
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from fetcher.documents.document import Document, UnreadableDocument
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import tidy_document, up_to_limit
from fetcher.reasons import Code

MAX_PAGES = 5_000


def read_pdf(url: str, content_type: str, body: bytes) -> Document:
    collector = LinkCollector(url)
    with closing(_open(body)) as pdf:
        text = up_to_limit(_read_page(pdf, number, collector) for number in range(min(len(pdf), MAX_PAGES)))
        title, subject = pdf.get_metadata_value("Title"), pdf.get_metadata_value("Subject")
    collector.add_written_urls(text)
    return tidy_document("pdf", title=title, text=text, description=subject, links=collector.links())


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        locked = error.err_code == raw.FPDF_ERR_PASSWORD
        raise UnreadableDocument(Code.LOCKED_PDF() if locked else Code.DAMAGED_PDF()) from error


def _read_page(pdf: pdfium.PdfDocument, number: int, collector: LinkCollector) -> str:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
        for href, box in _links(pdf, page):
            collector.add(href, anchor=text.get_text_bounded(box.left, box.bottom, box.right, box.top))
        return text.get_text_range()


def _links(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
            href, box = ctypes.create_string_buffer(size), raw.FS_RECTF()
            raw.FPDFAction_GetURIPath(pdf, action, href, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield href.value.decode(errors="replace"), box
