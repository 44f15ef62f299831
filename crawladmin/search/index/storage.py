"""A crawl's search files: where they are, and whether they are intact. Nothing here needs tantivy.

search/<crawl>/pages/       the index of its pages
search/<crawl>/pages.json   its manifest: how far a rebuild has come
search/<crawl>/links-<n>/   what one link analysis found
search/<crawl>/links.json   their manifest: which analysis is in use
"""

import json
import logging
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError

logger = logging.getLogger(__name__)

# Increased when the schema, the treatment of words or the link files change. Older files are then rebuilt.
VERSION = 3
PAGES = "pages"
LINKS = "links"
Manifest = dict[str, Any]

_SEGMENT_PARTS = ("term", "idx", "pos", "fast", "fieldnorm", "store")
_BLOCK = 1 << 20


def root() -> Path:
    return settings.DATA_DIR / "search"


def folder_of(crawl_id: int) -> Path:
    return root() / str(crawl_id)


def pages_folder(crawl_id: int) -> Path:
    return folder_of(crawl_id) / PAGES


def remove(crawl_id: int) -> None:
    shutil.rmtree(folder_of(crawl_id), ignore_errors=True)


def remove_outdated() -> None:
    """Deletes the files of an older version, which would be built again anyway."""
    for path in root().glob(f"*/{PAGES}.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if json.loads(path.read_bytes())["version"] < VERSION:
                shutil.rmtree(path.parent)


def read_manifest(crawl_id: int, name: str) -> Manifest | None:
    try:
        manifest = json.loads(_manifest_path(crawl_id, name).read_bytes())
        return manifest if manifest["version"] == VERSION else None
    except OSError, ValueError, LookupError, TypeError:
        return None


def write_manifest(crawl_id: int, name: str, **values: Any) -> None:
    path = _manifest_path(crawl_id, name)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps({"version": VERSION, **values}))
    draft.replace(path)


def invalidate(crawl_id: int, name: str) -> None:
    """Deletes the manifest, so that its files are built again."""
    _manifest_path(crawl_id, name).unlink(missing_ok=True)


def is_built(crawl_id: int) -> bool:
    """Whether the page index lacks nothing but the unread entries of the change log."""
    built = read_manifest(crawl_id, PAGES)
    return built is not None and built["after"] >= built["until"] and is_intact(pages_folder(crawl_id))


def count_entries(crawl_id: int) -> int:
    """Counts the documents in the page index, including deleted ones that still take space."""
    try:
        meta = json.loads((pages_folder(crawl_id) / "meta.json").read_bytes())
        return sum(segment["max_doc"] for segment in meta["segments"])
    except OSError, ValueError, LookupError, TypeError:
        return 0


def is_intact(index: Path, *, thorough: bool = False) -> bool:
    """Segments never change once listed, so only files newer than meta.json are checksummed."""
    meta = index / "meta.json"
    try:
        listed_at = meta.stat().st_mtime_ns
    except OSError:
        return False
    try:
        for path in _segment_files(index, json.loads(meta.read_bytes())):
            status = path.stat()
            if thorough and not _matches_checksum(path):
                return False
            if status.st_mtime_ns > listed_at and not _matched_checksum(path, status.st_mtime_ns):
                return False
    except OSError, ValueError, LookupError, TypeError:
        # A merge may have replaced the segments meanwhile.
        return meta.exists() and meta.stat().st_mtime_ns != listed_at
    return True


def _manifest_path(crawl_id: int, name: str) -> Path:
    return folder_of(crawl_id) / f"{name}.json"


def _segment_files(index: Path, meta: Manifest) -> list[Path]:
    names = []
    for segment in meta["segments"]:
        stem = segment["segment_id"].replace("-", "")
        names += [f"{stem}.{part}" for part in _SEGMENT_PARTS]
        if deletes := segment["deletes"]:
            names.append(f"{stem}.{deletes['opstamp']}.del")
    return [index / name for name in names]


@lru_cache(maxsize=10_000)
def _matched_checksum(path: Path, modified_at: int) -> bool:
    return _matches_checksum(path)


def _matches_checksum(path: Path) -> bool:
    """tantivy ends each file with JSON that holds a CRC, then that JSON's length and a magic number."""
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        footer_size = int.from_bytes(file.read(4), "little")
        size = file.seek(-8 - footer_size, os.SEEK_END)
        expected = json.loads(file.read(footer_size))["crc"]
        file.seek(0)
        checksum = 0
        for start in range(0, size, _BLOCK):
            checksum = zlib.crc32(file.read(min(_BLOCK, size - start)), checksum)
    return checksum == expected


class IndexDamaged(Exception):
    """The files have been invalidated, and will be built again from the database."""


@contextmanager
def detecting_damage(crawl_id: int, name: str, index: Path) -> Iterator[None]:
    """Turns an error into IndexDamaged if the index fails its checksums."""
    try:
        yield
    except KeyboardInterrupt, SystemExit, DatabaseError, IndexDamaged:
        raise
    except BaseException as error:  # a panic in tantivy is no Exception
        if is_intact(index, thorough=True):
            raise
        logger.warning("The search index in %s is damaged, and will be rebuilt: %s", index, error)
        invalidate(crawl_id, name)
        raise IndexDamaged from error
