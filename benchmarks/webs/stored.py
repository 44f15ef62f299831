"""Webs of full-size pages, written once to a temporary folder and served by nginx."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.report import say
from benchmarks.harness.servers import Server, address_of, broken_hosts, nginx
from benchmarks.webs.markup import Site
from benchmarks.webs.web import ROBOTS_TXT, Web, path_of
from benchmarks.webs.words import Words

PAGE_BYTES = 35_000
_CACHE = Path(tempfile.gettempdir(), f"crawladmin-webs-{os.getuid()}")


@contextmanager
def serve_stored(
    web: Web, page_bytes: int = PAGE_BYTES, delay: float = 0, is_prose: bool = False
) -> Iterator[Server]:
    live, broken = web.addresses()[: web.live_hosts], web.addresses()[web.live_hosts :]
    with (
        nginx(_files_of(web, page_bytes, is_prose), live, web.port, delay) as server,
        broken_hosts(broken, web.port),
    ):
        yield server


def _files_of(web: Web, page_bytes: int, is_prose: bool) -> Path:
    generator = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    version = hashlib.sha256(generator + bytes([is_prose])).hexdigest()[:8]
    folder = _CACHE / f"{web.hosts}x{web.pages_per_host}x{page_bytes}-{web.port}-{version}"
    if not (folder / "complete").exists():
        say(f"Writing {web.hosts * web.pages_per_host:,} pages to {folder}")
        words = Words(seed=1)
        for host in range(web.hosts):
            _write_site(
                folder / address_of(host), Site(web, host, words, is_prose), web.pages_per_host, page_bytes
            )
        (folder / "complete").touch()
        # Or the first crawl would share the disk with this.
        os.sync()
    return folder


def _write_site(folder: Path, site: Site, pages: int, page_bytes: int) -> None:
    for page in range(pages):
        file = folder / (path_of(page)[1:] or "index.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(site.page(page, page_bytes), encoding="utf-8")
    (folder / "robots.txt").write_text(ROBOTS_TXT)
