import random

import pytest

from fetcher.compare.similarity import Fingerprint
from fetcher.documents.document import TEXT_FIELDS, Document, Links
from fetcher.parse import packing

A, B = "http://a.test/", "http://b.test/"


# The bytes in these three tests were made by the last release that stored values by position.
@pytest.mark.parametrize(
    ("stored", "texts"),
    [
        (
            "28b52ffd20200101004f616b0a456c6d20c3a91e4d656e751e4f616b1e54726565731e456c6d20c3a9",
            {"text": "Oak\nElm é", "boilerplate": "Menu", "headings": "Oak"}
            | {"description": "Trees", "loose_text": "Elm é"},
        ),
        ("28b52ffd20073900001e4d656e751e1e", {"boilerplate": "Menu"}),
        ("28b52ffd20031900001e1e1e", {}),
        ("", {}),
    ],
)
def test_positional_content_reads_whole(stored, texts):
    assert packing.unpack_content(bytes.fromhex(stored), "html", "T") == Document("html", title="T", **texts)


@pytest.mark.parametrize(
    ("stored", "links"),
    [
        (
            "28b52ffd2029250100e0687474703a2f2f612e746573742f1f621e616e1e411f1e1f627920620200600892cd3a",
            Links([A, B], "an", ["A", ""], ["", "by b"]),
        ),
        (
            "28b52ffd201de90000687474703a2f2f612e746573742f1e6c1e1e1e323032362d30312d3032",
            Links([A], "l", [""], [""], ["2026-01-02"]),
        ),
        ("", Links()),
    ],
)
def test_positional_links_read_whole(stored, links):
    assert packing.unpack_links(bytes.fromhex(stored)) == links


@pytest.mark.parametrize(
    ("stored", "fingerprint"),
    [
        (
            "05ffffffffffffffff0200000000000000030000000000000004000000000000000500000000000000ff0a1e",
            Fingerprint(exact=-1, bands=(3, 4, 5), sketch=b"\xff\n\x1e", skeleton=2),
        ),
        ("02ff000000000000000200000000000000", Fingerprint(exact=255, bands=(), sketch=b"", skeleton=2)),
        ("", None),
    ],
)
def test_a_positional_fingerprint_reads_whole(stored, fingerprint):
    assert packing.unpack_fingerprint(bytes.fromhex(stored)) == fingerprint


def test_a_record_names_its_version_and_fields():
    packed = packing.pack_content(Document("html", title="T", text="Hello", headings="Hi"))
    assert packing.unpack_body(packed) == b"\xff1 text:5 headings:2\nHelloHi"


def test_unknown_fields_are_ignored_and_missing_ones_are_empty():
    content = packing.pack_body(b"\xff1 unknown:3 text:5\nAnnHello")
    assert packing.unpack_content(content, "html", "") == Document("html", text="Hello")
    links = packing.pack_body(b"\xff1 kinds:2 unknown:1 targets:29\nan?" + f"{A}\x1f{B}".encode())
    assert packing.unpack_links(links) == Links([A, B], "an", ["", ""], ["", ""])
    fingerprint = b"\xff1 unknown:1 keys:16\n?" + bytes(16)
    assert packing.unpack_fingerprint(fingerprint) == Fingerprint(0, (), b"", 0)


def test_a_later_layout_is_refused_and_not_misread():
    with pytest.raises(ValueError, match="newer version"):
        packing.unpack_content(packing.pack_body(b"\xff2 text:5\nHello"), "html", "")


def test_any_page_survives_a_round_trip():
    chance = random.Random(13)

    def text():
        return "".join(
            chance.choices(["a", " ", "\n", "ÿ", "語", "😀", "text:1"], k=chance.choice([0, 1, 9]))
        )

    for _ in range(500):
        document = Document("html", language="en", **{name: text() for name in TEXT_FIELDS})
        assert (
            packing.unpack_content(packing.pack_content(document), "html", document.title, "en") == document
        )

        rows = range(chance.randrange(4))
        targets, kinds = [A + text() for _ in rows], "".join(chance.choice("anflr") for _ in rows)
        dates = chance.choice([[], ["2026-01-02" * (row == 0) for row in rows]])
        links = Links(targets, kinds, [text() for _ in rows], [text() for _ in rows], dates)
        assert packing.unpack_links(packing.pack_links(links)) == links

        exact, skeleton, *bands = (chance.getrandbits(64) - 2**63 for _ in range(chance.choice([2, 5])))
        fingerprint = Fingerprint(exact, tuple(bands), chance.randbytes(64 if bands else 0), skeleton)
        assert packing.unpack_fingerprint(packing.pack_fingerprint(fingerprint)) == fingerprint
