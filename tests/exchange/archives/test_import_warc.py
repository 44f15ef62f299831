import gzip
import random

import brotli
import pytest

from crawladmin.crawls import control, stored_pages
from crawladmin.crawls.models import Crawl
from crawladmin.exchange.archives.warc_file import UnreadableArchive, WarcFile
from tests.support.warc import answer, import_into, page, record, write
from tests.support.web import html, prose, text

A = "http://a.test"


def text_of(crawler, url):
    pk = crawler.row(url).pk
    return stored_pages.documents_of([pk])[pk].text


def chunked(body):
    parts = [body[:9], body[9:], b""]
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)


def test_an_archive_is_judged_by_the_crawls_rules_in_any_order_with_no_request(crawler, web, tmp_path):
    path = write(
        tmp_path / "site.warc.gz",
        page(f"{A}/unlinked"),
        page(f"{A}/new"),
        page(f"{A}/secret"),
        page(f"{A}/ads/1"),
        page(f"{A}/bad", "casino"),
        page("http://b.test/"),
        record(f"{A}/old", answer("", 301, "Location: /new")),
        record(f"{A}/lost", answer("", 404)),
        page(f"{A}/", links=["/old", "/secret", "/ads/1", "/bad", "/lost", "/absent"]),
        record(f"{A}/robots.txt", answer("", 302, "Location: /rules.txt")),
        record(
            f"{A}/rules.txt",
            answer("User-agent: *\nDisallow: /secret\nDisallow: /rules", content_type="text/plain"),
        ),
    )
    crawler.create(A, disallowed=["a.test/ads"], word_filter="casino:NOPROCESS")
    import_into(crawler, "test", path)
    assert crawler.outcomes() == {
        **dict.fromkeys([f"{A}/", f"{A}/new", f"{A}/unlinked"], "indexed"),
        **dict.fromkeys([f"{A}/secret", f"{A}/rules.txt"], "robots"),
        f"{A}/ads/1": "disallowed",
        f"{A}/bad": "filtered",
        f"{A}/old": "redirect",
        f"{A}/lost": "gone",
        f"{A}/absent": "queued",
        "http://b.test/": "out_of_scope",
    }
    assert not web.log and not list((tmp_path / "imports").iterdir())

    web[f"{A}/robots.txt"] = text("User-agent: *\nDisallow: /absent\nDisallow: /secret\nDisallow: /rules")
    crawler.run()
    assert [request.path for request in web.log] == ["/robots.txt"]


def test_depth_and_page_limits_hold(crawler, tmp_path):
    chain = [page(f"{A}/{number}", links=[f"/{number + 1}"]) for number in range(5)]
    path = write(tmp_path / "chain.warc", *reversed(chain), *(page(f"{A}/x{number}") for number in range(9)))
    crawler.create(f"{A}/0", max_depth=2)
    import_into(crawler, "test", path)
    assert crawler.having("indexed") == {f"{A}/0", f"{A}/1", f"{A}/2"}
    crawler.create(f"{A}/0", name="few", max_pages=7)
    import_into(crawler, "few", path)
    assert (len(crawler.having("indexed")), len(crawler.having("limit"))) == (7, 8)


def test_bodies_are_decoded_however_they_travelled_or_were_stored(crawler, tmp_path):
    def body(name):
        return html(f"{name} {prose(name)}").encode()

    chunks, zipped = "Transfer-Encoding: chunked", "Content-Encoding: gzip"
    answers = {
        "chunked": answer(chunked(body("chunked")), 200, chunks),
        "both": answer(chunked(gzip.compress(body("both"))), 200, chunks, zipped),
        "brotli": answer(brotli.compress(body("brotli")), 200, "Content-Encoding: br"),
        "decoded": answer(body("decoded"), 200, chunks, zipped),
        "http2": answer(body("http2")).replace(b"HTTP/1.1", b"HTTP/2"),
    }
    whole_file = tmp_path / "one-member.warc.gz"
    whole_file.write_bytes(
        gzip.compress(b"".join(record(f"<{A}/{name}>", each) for name, each in answers.items()))
    )
    import_into(crawler, "new", whole_file)
    assert all(text_of(crawler, f"{A}/{name}").startswith(name) for name in answers)


def test_the_latest_whole_answer_to_a_get_counts(crawler, tmp_path):
    later = "2025-01-01T00:00:00Z"
    path = write(
        tmp_path / "a.warc",
        page(f"{A}/", "second", date="2024-06-01T00:00:00Z"),
        page(f"{A}/", "first"),
        record(f"{A}/", answer("", 503), date=later),
        page(f"{A}/", "clipped", date=later, WARC_Truncated="length"),
        record(f"{A}/", b"POST / HTTP/1.1\r\n\r\n", "request", WARC_Record_ID="<urn:post>"),
        page(f"{A}/", "posted", date=later, WARC_Concurrent_To="<urn:post>"),
    )
    import_into(crawler, "new", path)
    import_into(crawler, "new", write(tmp_path / "older.warc", page(f"{A}/", "first")))
    assert text_of(crawler, f"{A}/").startswith("second")
    import_into(crawler, "new", write(tmp_path / "newer.warc", page(f"{A}/", "third", date=later)))
    assert text_of(crawler, f"{A}/").startswith("third")


@pytest.mark.parametrize("name", ["cut.warc", "cut.warc.gz"])
def test_a_truncated_file_gives_its_whole_pages_and_says_so(crawler, tmp_path, name):
    path = write(tmp_path / name, page(f"{A}/"), page("http://b.test/"), page(f"{A}/last", prose(1, 900)))
    path.write_bytes(path.read_bytes()[:-900])
    assert f"{name} is cut off or damaged" in import_into(crawler, "new", path)[-1]
    assert crawler.outcomes() == {f"{A}/": "indexed", "http://b.test/": "indexed", f"{A}/last": "failed"}


def test_a_wrong_file_or_a_running_crawl_is_refused_with_nothing_changed(crawler, tmp_path):
    good = write(tmp_path / "good.warc", page(f"{A}/"))
    for data, cause in {
        b"<html>": "not a WARC",
        b"": "not a WARC",
        gzip.compress(bytes(9**7)): "not a WARC",
    }.items():
        with pytest.raises(UnreadableArchive, match=cause):
            import_into(crawler, "new", good, write(tmp_path / "bad.warc", data))
    assert not Crawl.objects.exists()
    control.start(crawler.create(A))
    with pytest.raises(control.Refused, match="Pause it first"):
        import_into(crawler, "test", good)


def test_no_damage_to_a_file_raises_anything_but_a_refusal(tmp_path):
    chance, read = random.Random(6), 0
    for name in ["a.warc", "a.warc.gz"] * 150:
        path = write(tmp_path / name, *(page(f"{A}/{number}") for number in range(3)))
        data = bytearray(path.read_bytes())
        start = chance.randrange(len(data))
        data[start : start + chance.choice([1, 30, 9999])] = chance.randbytes(chance.choice([0, 1, 5]))
        path.write_bytes(data)
        try:
            read += len(list(WarcFile(path).captures()))
        except UnreadableArchive:
            assert start < len(data) / 2 or len(data) < 900
    assert read > 300
