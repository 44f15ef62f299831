"""The fields of an index. Pages and anchors are indexed apart but alike, so one query fits both.

No text is stored here. Results are read from the database.
"""

from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

import xxhash
from tantivy import Document, Index, Schema, SchemaBuilder

from crawladmin.search.index import words
from fetcher import urls
from fetcher.rules.restrictions import RESTRICTIONS

FACETS = ("host", "type", "language")
_TYPE_NAMES = {"txt": "text", "htm": "html", "jpeg": "jpg", "tiff": "tif"}


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_integer_field("id", fast=True)
    builder.add_float_field("prose", fast=True)
    builder.add_integer_field("date", fast=True)
    for name in ("key", "host_key"):
        builder.add_integer_field(name, indexed=True, fast=True)
    builder.add_integer_field("barred", indexed=True)
    builder.add_boolean_field("is_file", indexed=True)
    for name in (*FACETS, "domains", "path"):
        builder.add_text_field(name, fast=name in FACETS, tokenizer_name="raw", index_option="basic")
    # `leads` are lines that look like defined terms, `address` is the URL, and `context` surrounds anchors.
    for name in ("body", "menus", "title", "headings", "leads", "address", "anchors", "context"):
        builder.add_text_field(name, tokenizer_name="words")
    return builder.build()


SCHEMA = _schema()


def create_index(folder: Path) -> Index:
    folder.mkdir()
    Index(SCHEMA, str(folder))
    return open_index(folder)


def open_index(folder: Path) -> Index:
    index = Index.open(str(folder))
    index.register_tokenizer("words", words.analyzer())
    index.config_reader("manual")
    return index


def key_of(text: str) -> int:
    """Hashes a URL or host to the key that the indexes and the link graph of every crawl know it by."""
    return xxhash.xxh3_64_intdigest(text.encode()) >> 1


def type_name(name: str) -> str:
    name = name.lower().lstrip(".")
    return _TYPE_NAMES.get(name, name)


def new_entry(key: int, audiences: Collection[int]) -> Document:
    """`audiences` are the searches that may find it, each named by the restrictions that it withholds."""
    entry = Document()
    entry.add_integer("key", key)
    for withheld in RESTRICTIONS:
        if withheld not in audiences:
            entry.add_integer("barred", withheld)
    return entry


def audiences_of(restriction: int) -> list[int]:
    return [withheld for withheld in RESTRICTIONS if not withheld & restriction]


def add_metadata(entry: Document, url_id: int, url: str, type: str, language: str, date: float) -> None:
    """Adds the fields that filters and facets use."""
    _, host, path = urls.split(url)
    entry.add_integer("id", url_id)
    entry.add_integer("host_key", key_of(host))
    entry.add_integer("date", int(date))
    entry.add_text("host", host)
    entry.add_text("type", type)
    entry.add_text("language", language)
    entry.add_text("path", path.lower())
    entry.add_text("address", words.prepared(f"{host.removeprefix('www.')} {unquote(path)}"))
    while host:
        entry.add_text("domains", host)
        host = host.partition(".")[2]
