"""WARC files written by hand, so that a test can hold any bytes."""

import gzip
from uuid import uuid4

from crawladmin.crawls.models import Job
from crawladmin.exchange.archives import service
from crawladmin.tuning.revisions import stored_settings
from tests.support.web import html, prose


def record(url, block, kind="response", date="2024-05-01T12:00:00Z", **fields):
    named = {
        "WARC-Type": kind,
        "WARC-Target-URI": url,
        "WARC-Date": date,
        "WARC-Record-ID": f"<urn:uuid:{uuid4()}>",
    }
    named |= {name.replace("_", "-"): value for name, value in fields.items()} | {
        "Content-Length": len(block)
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in named.items())
    return f"WARC/1.0\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def answer(body=b"", status=200, *headers, content_type="text/html"):
    lines = [f"HTTP/1.1 {status} Status", f"Content-Type: {content_type}", *headers, "", ""]
    return "\r\n".join(lines).encode() + (body.encode() if isinstance(body, str) else body)


def page(url, text="", links=(), **fields):
    return record(url, answer(html(f"{text} {prose(url)}", links)), **fields)


def write(path, *records):
    path.write_bytes(b"".join(map(gzip.compress, records) if path.suffix == ".gz" else records))
    return path


def import_into(crawler, name, *paths):
    """Gives the lines of its summary."""
    job = service.begin(name, stored_settings(name), paths, "tester")
    crawler.crawl = job.crawl
    crawler.run_jobs()
    return service.summary(Job.objects.get(pk=job.pk))
