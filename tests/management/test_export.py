import csv
import io
import tomllib

import pytest

from tests.support.web import html, prose


@pytest.mark.slow
def test_pages_urls_and_the_crawl_file_are_exported_and_crawled_text_stays_text(product, web):
    title = "=HYPERLINK(“x”) \x1b[31m\x9b é"
    web["http://a.test/"] = html(f"quince {prose(1)}", ["/lost", "http://b.test/"], title)
    word_filter = '; notes\n\n[domain:a.test]\n"a \\ b":NOPROCESS'
    product.run(
        "crawl", product.crawl_file("a.test", word_filter=word_filter, disallowed=["# ads", "x.test#5"])
    )

    (page,) = product.export()
    assert (
        page["url"] == "http://a.test/"
        and page["title"].startswith("=HYPERLINK")
        and "quince" in page["text"]
    )
    reasons = {row["url"]: (row["outcome"], row["reason"]) for row in product.export("--urls")}
    assert reasons["http://a.test/lost"] == ("gone", "HTTP 404 Not Found")
    assert reasons["http://b.test/"][0] == "out_of_scope" and all(reason for _, reason in reasons.values())

    table = product.run("export", "test", "--format", "csv").stdout
    (row,) = csv.DictReader(io.StringIO(table))
    assert row["title"].startswith("'=HYPERLINK") and row["title"].endswith("é")
    assert not {"\x1b", "\x9b"} & set(table + product.run("search", "test", "quince").stdout)

    product.run("export", "test", "--format", "toml", "--output", "again.toml")
    exported = (product.folder / "again.toml").read_text()
    assert tomllib.loads(exported)["word_filter"] == f"{word_filter}\n"
    product.run("crawl", "again.toml")
    assert product.run("export", "test", "--format", "toml").stdout == exported
    assert "Did you mean test?" in product.run("export", "tset", check=False).stderr
