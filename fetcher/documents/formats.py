"""Guesses a body's format from its URL and Content-Type, to decide whether it is worth downloading."""

import re
from collections.abc import Collection

from fetcher.reasons import Code, Reason

FORMATS = ("html", "text", "pdf", "docx", "pptx", "xlsx", "epub")

_OFFICE = "application/vnd.openxmlformats-officedocument."
_MEDIA_TYPES = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "text",
    "text/markdown": "text",
    "text/x-markdown": "text",
    "text/x-rst": "text",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    f"{_OFFICE}wordprocessingml.document": "docx",
    f"{_OFFICE}presentationml.presentation": "pptx",
    f"{_OFFICE}spreadsheetml.sheet": "xlsx",
    "application/epub+zip": "epub",
    "text/xml": "xml",
    "application/xml": "xml",
    "application/rss+xml": "xml",
    "application/x-rss+xml": "xml",
    "application/atom+xml": "xml",
    "application/rdf+xml": "xml",
}
_GZIP_TYPES = {"application/gzip", "application/x-gzip", "application/x-gunzip", "application/gzipped"}
# Types that servers give to files that they know nothing, or too little, about.
_VAGUE_TYPE = re.compile(
    r"(application|binary)/(x-)?(octet-stream|binary|unknown|(force-)?download|zip(-compressed)?"
    r"|msword|vnd\.ms-excel|vnd\.ms-powerpoint)"
)
_EXTENSIONS = {name: name for name in FORMATS} | {
    **dict.fromkeys(("htm", "xhtml", "shtml"), "html"),
    **dict.fromkeys(("txt", "md", "rst"), "text"),
    **dict.fromkeys(("xml", "rss", "atom", "rdf"), "xml"),
}
# Not js: many pages are named like Node.js.
_NEVER_READ_NAMES = (
    "jpg jpeg png gif webp avif bmp tif tiff ico svg heic psd eps mp3 wav flac ogg oga opus m4a aac wma "
    "mp4 m4v mkv webm avi mov wmv flv mpg mpeg ogv swf css woff woff2 ttf otf eot zip rar 7z tar tgz bz2 "
    "xz zst jar whl exe msi dmg iso deb rpm apk wasm doc xls ppt odt ods odp"
)
_NEVER_READ = frozenset(_NEVER_READ_NAMES.split())
# Extensions that are refused with no request, unless they name one of the crawl's formats.
_SKIPPABLE = _NEVER_READ | {"pdf", "docx", "pptx", "xlsx", "epub"}
# Wikis, code browsers and file hosts name their pages after the files that they describe.
_PAGE_ABOUT_A_FILE = re.compile(
    r":|%3A|\.(php|cgi|aspx?)/|/(wiki|blob|blame|tree|commits?|src|source|browse|view|history|file|s"
    r"|tags?|topics?|search|packages?|projects?|\+)/"
)
_SITEMAP_NAME = re.compile(r"site_?-?map|urllist", re.IGNORECASE)


def unwanted_extension(url: str, formats: Collection[str]) -> str | None:
    """Returns the extension, if the path plainly names a file that would not be read."""
    extension = url[url.rfind(".") + 1 :].lower()
    if extension not in _SKIPPABLE or extension in formats or "?" in url:
        return None
    return None if _PAGE_ABOUT_A_FILE.search(url, url.index("/", 8)) else extension


def wanted_body(content_type: str, url: str, formats: Collection[str]) -> bool:
    """Whether a response with this type is worth downloading."""
    claimed = claimed_format(content_type, url)
    if claimed in ("xml", "gzip", "unknown") or claimed in formats:
        return True
    if claimed not in ("html", "text"):
        return False
    # Sitemaps, feeds and documents are often served as HTML or plain text.
    named = _EXTENSIONS.get(_extension(url))
    return named == "xml" or named in formats or bool(_SITEMAP_NAME.search(url))


def is_refusal_lifted(reason: Reason, content_type: str, url: str, formats: Collection[str]) -> bool:
    """Whether `reason` passed a body over for its type, and these formats would now have it read."""
    # A format is named where the body's first bytes told it, whatever the header claims.
    if reason.code is not Code.FILE_TYPE or (reason.values[0] in FORMATS and reason.values[0] not in formats):
        return False
    return wanted_body(content_type, url, formats)


def media_type_of(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip(" \t\"'").lower()


def _extension(url: str) -> str:
    _, dot, extension = url.partition("?")[0].rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def claimed_format(content_type: str, url: str) -> str | None:
    """Returns what the header and URL claim: one of FORMATS, xml, gzip, unknown, or None for the rest."""
    media_type = media_type_of(content_type)
    if media_type in _MEDIA_TYPES:
        return _MEDIA_TYPES[media_type]
    untyped = "/" not in media_type
    if not (untyped or media_type in _GZIP_TYPES or _VAGUE_TYPE.fullmatch(media_type)):
        return None
    extension = _extension(url)
    if extension == "gz" or media_type in _GZIP_TYPES:
        listing = _SITEMAP_NAME.search(url) or url.partition("?")[0].endswith((".xml.gz", ".txt.gz"))
        return "gzip" if listing or not extension else None
    # A download script names its file at the end of the query.
    if named := _EXTENSIONS.get(extension) or _EXTENSIONS.get(url.rpartition(".")[2].lower()):
        return named
    return "unknown" if (untyped or _SITEMAP_NAME.search(url)) and extension not in _NEVER_READ else None
