import gzip
import json
from io import BytesIO

from warcio.archiveiterator import ArchiveIterator

from crawladmin.exchange import export
from tests.support.warc import import_into
from tests.support.web import Reply, html, prose

A = "http://a.test"


def exported(crawl, format, **options):
    return b"".join(export.stream(crawl, format, **options))


def test_the_archive_is_valid_decoded_and_free_of_secrets_and_noarchive_pages(crawler, web):
    body = html(prose(1), ["/meta", "/header", "/rule"]).encode()
    headers = {"Content-Encoding": "gzip", "Set-Cookie": "id=hush", "X-Echo": "sesame42", "Server": "café"}
    web[f"{A}/"] = Reply(gzip.compress(body), headers=headers | {"X-Visit": "sesame43"})
    web.page(f"{A}/meta", head='<meta name="robots" content="noarchive">')
    web.page(f"{A}/header", headers={"X-Robots-Tag": "noarchive"})
    web.page(f"{A}/rule", "quince")
    access = "[a.test]\nX-Pass: sesame42\nCookie: visit=sesame43; theme=dark"
    crawler.crawl_from(A, word_filter="quince:NOARCHIVE", site_access=access)
    assert len(crawler.having("indexed")) == 4

    data = exported(crawler.crawl, "warc")
    assert data.startswith(b"WARC/1.1\r\n") and b"hush" not in data and b"sesame" not in data
    responses = []
    for record in ArchiveIterator(BytesIO(data), check_digests="raise"):
        payload = record.content_stream().read()
        assert record.digest_checker.passed
        if record.rec_type == "response":
            responses.append(
                (record.rec_headers["WARC-Target-URI"], dict(record.http_headers.headers), payload)
            )
    ((url, kept, payload),) = responses
    assert (url, payload, kept["Content-Length"]) == (f"{A}/", body, str(len(body)))
    assert set(kept) == {"Server", "Date", "Content-Type", "Content-Length"}


def test_an_export_imports_back_to_the_same_pages(crawler, web, tmp_path):
    web.page(f"{A}/", links=["/hub", "http://b.test/"])
    web.page(f"{A}/hub", links=["/framed", "/latin"], head='<meta name="robots" content="noindex">')
    web[f"{A}/framed"] = f'<title>Outer</title><p>{prose(2)}</p><iframe src="/inner"></iframe>'
    web.page(f"{A}/inner", "quince")
    web[f"{A}/latin"] = Reply(
        html(f"été {prose(3)}").encode("latin-1"), content_type="text/html; charset=latin1"
    )
    web.site("http://b.test", 3)
    crawler.crawl_from(A, scope="web")

    def pages():
        rows = map(json.loads, exported(crawler.crawl, "jsonl").splitlines())
        return {row["url"]: row | {"depth": None} for row in rows}

    before = pages()
    (tmp_path / "out.warc.gz").write_bytes(exported(crawler.crawl, "warc", gzip_warc=True))
    import_into(crawler, "copy", tmp_path / "out.warc.gz")
    assert pages() == before and len(before) == 7 and "quince" in before[f"{A}/framed"]["text"]
