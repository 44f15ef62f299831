import gzip
import subprocess
import sys

import pytest

from fetcher.documents.document import UnreadableDocument, UnsupportedDocument
from fetcher.documents.formats import FORMATS, unwanted_extension, wanted_body
from fetcher.documents.read import read_document

SITE = "http://orchard.test"


@pytest.mark.parametrize(
    ("content_type", "path", "wanted"),
    [
        ("Text/HTML; charset=utf-8", "/a.png", True),
        ("application/xhtml+xml", "/", True),
        ("application/octet-stream", "/a.PDF?x=1", True),
        ("application/octet-stream", "/get?file=a.pdf", True),
        ("", "/about", True),
        ("application/rss+xml", "/feed", True),
        ("application/x-gzip", "/pages.xml.gz", True),
        ("text/plain", "/sitemap.txt", True),
        ("text/plain", "/notes.txt", False),
        ("application/octet-stream", "/a.docx", False),
        ("application/octet-stream", "/firmware", False),
        ("", "/a.jpg", False),
        ("application/gzip", "/source.tar.gz", False),
        ("application/zip", "/a.zip", False),
        ("image/svg+xml", "/a", False),
        ("audio/mpeg", "/stream", False),
        ("text/css", "/a", False),
        ("text/javascript", "/a", False),
    ],
)
def test_body_is_wanted_by_its_type_and_name(content_type, path, wanted):
    assert wanted_body(content_type, SITE + path, ["html", "pdf"]) is wanted


@pytest.mark.parametrize("path", ["/a/b.JPG", "/a.css", "/a.woff2", "/a.zip", "/a.docx"])
def test_plain_file_name_needs_no_request(path):
    assert unwanted_extension(f"{SITE}:8000{path}", ["html", "pdf"]) == path.rpartition(".")[2].lower()


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/a.pdf",
        "/Node.js",
        "/wiki/Map.png",
        "/File:Map.png",
        "/blob/main/x.css",
        "/see?f=a.png",
        "/a.xml.gz",
    ],
)
def test_name_that_may_be_a_page_is_requested(path):
    assert unwanted_extension(f"http://orchard.zip{path}", ["html", "pdf"]) is None


@pytest.mark.parametrize(
    ("content_type", "body", "format"),
    [
        ("", b"<!DOCTYPE html><p>oak", "html"),
        ("", b"oak", "text"),
        ("application/xml", b"<?xml version='1.0'?><html><p>oak</p></html>", "html"),
        ("text/plain", b"<html>is a tag", "text"),
        ("text/html", b"", "html"),
        ("text/html", b"<feed-list>oak</feed-list>", "html"),
        ("text/html", b"<rss><channel/></rss>", "feed"),
        ("application/pdf", b"<html><p>Please sign in", "html"),
    ],
)
def test_body_corrects_its_header(content_type, body, format):
    assert read_document(f"{SITE}/a", content_type, body, FORMATS).format == format


@pytest.mark.parametrize(
    ("content_type", "body", "message"),
    [
        ("text/html", b"%PDF-1.4", "pdf is not among"),
        ("application/xml", b"<invoice/>", "application/xml"),
        ("text/plain", bytes(range(9)) * 50, "binary"),
        ("text/html", b"\x89PNG\r\n\x1a\n" + bytes(range(9)) * 50, "binary"),
        ("application/gzip", gzip.compress(b"a log"), "application/gzip"),
    ],
)
def test_other_content_is_unsupported(content_type, body, message):
    with pytest.raises(UnsupportedDocument, match=message):
        read_document(f"{SITE}/a", content_type, body, ["html", "text"])


@pytest.mark.parametrize("format", ["pdf", "docx", "pptx", "xlsx", "epub"])
def test_damaged_file_is_unreadable(format):
    with pytest.raises(UnreadableDocument, match="damaged"):
        read_document(f"{SITE}/a.{format}", "application/octet-stream", b"PK\3\4 cut off", FORMATS)


def test_reading_html_loads_no_other_format_s_library():
    program = (
        "import sys; from fetcher.documents.formats import FORMATS; from fetcher.documents.read import *;"
        "read_document('http://a.test/', 'text/html', b'<p>oak', FORMATS, True); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "selectolax" in loaded
    assert not {"pypdfium2", "docx", "pptx", "openpyxl", "feedparser", "numpy"}.intersection(loaded)
