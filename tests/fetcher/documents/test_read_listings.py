import gzip
import random
from xml.sax.saxutils import escape

import pytest

from fetcher.documents.document import UnreadableDocument
from fetcher.documents.formats import FORMATS
from fetcher.documents.read import MAX_UNPACKED_SITEMAP, read_document

SITE = "http://orchard.test"
BOTH = [f"{SITE}/a?x=1&copy=2", f"{SITE}/b"]
SITEMAP = f"""

<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><!-- made by a plug-in -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><image:image><image:loc>{SITE}/a.png</image:loc></image:image><loc>
  {SITE}/a?x=1&amp;copy=2 </loc><lastmod>2020-01-01</lastmod></url>
<!-- <url><loc>{SITE}/old</loc></url> -->
<url><loc> <![CDATA[{SITE}/b]]> </loc></url></urlset>"""


def read(body, content_type="application/xml", formats=(), expect_sitemap=False):
    body = body if isinstance(body, bytes) else body.encode()
    return read_document(f"{SITE}/list", content_type, body, formats, expect_sitemap)


@pytest.mark.parametrize("content_type", ["application/xml", "text/html", "text/plain", ""])
@pytest.mark.parametrize(
    "body",
    [
        SITEMAP,
        SITEMAP.encode("utf-8-sig"),
        SITEMAP.encode("utf-16"),
        gzip.compress(SITEMAP.encode()),
        SITEMAP.replace("&amp;", "&"),
        SITEMAP.replace("</urlset>", f"<url><loc>{SITE}/cut-o"),
    ],
    ids=["plain", "bom", "utf-16", "gzip", "bare ampersand", "cut off"],
)
def test_sitemap_is_read_however_it_is_served(body, content_type):
    sitemap = read(body, content_type)
    assert (sitemap.format, sitemap.links.targets, sitemap.links.kinds) == ("sitemap", BOTH, "ll")


def test_index_lists_its_sitemaps_as_feeds():
    index = read(
        f"<s:sitemapindex><s:sitemap><s:loc>/1.xml</s:loc></s:sitemap><s:sitemap>{SITE}/2.xml</s:sitemap>"
    )
    assert (index.links.targets, index.links.kinds) == ([f"{SITE}/1.xml", f"{SITE}/2.xml"], "rr")


def test_list_of_urls_is_a_sitemap_only_where_one_is_expected():
    body = "\ufeff" + "\r\n\r\n".join(BOTH)
    assert read(body, "text/plain", expect_sitemap=True).links.targets == BOTH
    assert read(gzip.compress(body.encode()), "application/gzip").links.kinds == "ll"
    assert read(body, "text/plain", FORMATS).format == "text"
    assert read(f"Read this:\n{body}", "text/plain", FORMATS, expect_sitemap=True).format == "text"


@pytest.mark.parametrize(
    "root",
    [
        "<urlset><url><loc>{}</loc></url></urlset>",
        "<rss><channel><item><link>{}</link></item></channel></rss>",
    ],
)
def test_entities_read_no_file(root, tmp_path):
    file = tmp_path / "note"
    file.write_text("private")
    body = f'<!DOCTYPE x [\n<!ENTITY e SYSTEM "{file.as_uri()}">\n]>' + root.format(f"{SITE}/a&e;")
    [target] = read(body).links.targets
    assert "private" not in target


def test_gzip_past_the_limit_or_cut_off_is_unreadable():
    with pytest.raises(UnreadableDocument, match="more than 50 MB"):
        read(gzip.compress(bytes(MAX_UNPACKED_SITEMAP + 1), compresslevel=1))
    with pytest.raises(UnreadableDocument, match="cut off"):
        read(gzip.compress(SITEMAP.encode())[:-20])


def test_every_spelling_of_an_entry_is_read():
    rng = random.Random(1)
    urls = [f"{SITE}/{number}?a=1&{rng.choice(['reg', 'amp', 'lt'])}=2" for number in range(500)]
    spellings = [escape, str, "<![CDATA[{}]]>".format, "\n\t{} <!-- x -->".format]
    entries = "".join(f"<url><loc>{rng.choice(spellings)(url)}</loc></url>" for url in urls)
    assert read(f"<urlset>{entries}</urlset>").links.targets == urls


@pytest.mark.parametrize(
    "body",
    [
        "\n<rss version='2.0'><channel><title>News</title>"
        "<item><title>Oak &amp; élm</title><link>/a</link></item></channel></rss>",
        "<feed xmlns='http://www.w3.org/2005/Atom'><title>News</title>"
        "<entry><title type='html'>&lt;b>Oak&lt;/b> &amp;amp; élm</title><link href='a'/></entry></feed>",
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns='http://purl.org/rss/1.0/'>"
        "<channel><title>News</title></channel>"
        "<item><title>Oak &amp; élm</title><link>/a</link></item></rdf:RDF>",
    ],
    ids=["rss", "atom", "rdf"],
)
@pytest.mark.parametrize("content_type", ["text/xml", "text/html"])
def test_feed_items_are_links_with_their_titles(body, content_type):
    feed = read(body, content_type)
    assert (feed.format, feed.title, feed.links.kinds) == ("feed", "News", "a")
    assert (feed.links.targets, feed.links.anchors) == ([f"{SITE}/a"], ["Oak & élm"])
