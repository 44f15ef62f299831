"""Reads an EPUB: a zip file of XHTML chapters, and a package file that gives their order."""

import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from fetcher.documents.archive import checked_archive
from fetcher.documents.document import Document, UnreadableDocument
from fetcher.documents.html import read_html
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import tidy_document
from fetcher.reasons import Code

# Chapters are read as if they stood here, which tells links within the book from links to the web.
_INSIDE = "https://book.invalid/"


def read_epub(url: str, content_type: str, body: bytes) -> Document:
    with zipfile.ZipFile(checked_archive(body)) as archive:
        path = _xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        package = _xml(archive, path)
        names = list(dict.fromkeys(_chapter_names(package, posixpath.dirname(path))))
        if _encrypted(archive).intersection(names):
            raise UnreadableDocument(Code.LOCKED_BOOK())
        present = set(archive.namelist())
        chapters = [_read_chapter(archive.read(name)) for name in names if name in present]
    collector = LinkCollector(url)
    for links in (chapter.links for chapter in chapters):
        for link in zip(links.targets, links.kinds, links.anchors, links.contexts, strict=True):
            if not link[0].startswith(_INSIDE):
                collector.add(*link)
    return tidy_document(
        "epub",
        title=package.findtext("{*}metadata//{*}title", ""),
        # In a book, asides and footers hold notes and not menus.
        text="\n".join(f"{chapter.text}\n{chapter.boilerplate}" for chapter in chapters),
        headings="\n".join(chapter.headings for chapter in chapters),
        description=_read_chapter(package.findtext("{*}metadata//{*}description", "").encode()).text,
        links=collector.links(),
    )


def _xml(archive: zipfile.ZipFile, name: str) -> etree.Element:
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, recover=True))


def _chapter_names(package: etree.Element, folder: str) -> Iterator[str]:
    hrefs = {item.get("id"): item.get("href") for item in package.iterfind("{*}manifest/{*}item")}
    for reference in package.iterfind("{*}spine/{*}itemref"):
        if href := hrefs.get(reference.get("idref")):
            yield posixpath.normpath(posixpath.join(folder, unquote(href)))


def _encrypted(archive: zipfile.ZipFile) -> set[str]:
    name = "META-INF/encryption.xml"
    if name not in archive.namelist():
        return set()
    return {unquote(node.get("URI", "")) for node in _xml(archive, name).iterfind(".//{*}CipherReference")}


def _read_chapter(body: bytes) -> Document:
    return read_html(_INSIDE, "application/xhtml+xml; charset=utf-8", body)
