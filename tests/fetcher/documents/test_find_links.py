import random

from fetcher.documents.formats import FORMATS
from fetcher.documents.links import MAX_ANCHOR, LinkCollector
from fetcher.documents.read import read_document
from fetcher.urls import normalize

SITE = "http://orchard.test"


def links(source):
    """Kind, anchor and context, by target."""
    found = read_document(f"{SITE}/club/topic/7/", "text/html", source.encode(), FORMATS).links
    rows = zip(found.kinds, found.anchors, found.contexts, strict=True)
    return dict(zip((target.removeprefix(SITE) for target in found.targets), rows, strict=True))


def test_base_href_moves_relative_links():
    assert list(links('<base href="/club/"><a href="rules.html">')) == ["/club/rules.html"]


def test_spellings_of_one_target_are_one_link():
    source = '<a href=" \n/caf%C3%A9\t">a</a><a href="/café#top">b</a><a href="/sale/50%-off">c</a>'
    found = links(source)
    assert list(found) == ["/caf%C3%A9", "/sale/50%25-off"]
    assert found["/caf%C3%A9"][1] == "a b"


def test_bad_and_self_links_cost_only_themselves():
    bad = ["http://[your-site-here/", "javascript:go()", "mailto:a@b.test", "#top", "", "../7/"]
    source = "".join(f'<a href="{href}">x</a>' for href in ["/a", *bad, "/b"]) + "<a href>x</a>"
    assert list(links(source)) == ["/a", "/b"]


def test_very_long_link_is_kept_whole_and_its_anchor_cut():
    path = "/" + "a" * 4000
    assert len(links(f"<a href={path}>{'b' * 1000}</a>")[path][1]) == MAX_ANCHOR


def test_each_element_gives_its_kind():
    found = links(
        "<link rel=alternate type=application/atom+xml href=/feed><link rel=stylesheet href=/css>"
        "<nav><a href=/menu>m</a></nav><p hidden><a href=/folded>f</a></p><map><area href=/area></map>"
        "<embed src=/embed><object data=/object></object><iframe src=/iframe></iframe>"
        "<a rel='ugc NoFollow' href=/spam>s</a><img src=/image>"
    )
    followed = dict.fromkeys(["/menu", "/folded", "/area", "/embed", "/object"], "a")
    kinds = {target: row[0] for target, row in found.items()}
    assert kinds == followed | {"/iframe": "f", "/spam": "n", "/feed": "r"}


def test_frameset_gives_its_frames():
    found = links("<frameset><frame src=/left><frame src=/right></frameset>")
    assert found == {"/left": ("f", "", ""), "/right": ("f", "", "")}


def test_followed_link_beats_nofollow_and_frame_in_any_order():
    parts = ["<p><a href=/a rel=nofollow>spam</a>", "<p><iframe src=/a></iframe>", "<p><a href=/a>oak</a>"]
    for order in (parts, parts[::-1]):
        assert links("".join(order)) == {"/a": ("a", "oak", "")}


def test_image_link_takes_its_alt_text():
    assert links("<a href=/a> <img src=x alt='Old oak'> </a>")["/a"][1] == "Old oak"


def test_anchor_spans_blocks_and_leaves_out_hidden_text():
    assert links("<a href=/a><h2>Oak</h2><p>tall<span hidden>x</span></p></a>")["/a"][1] == "Oak tall"


def test_context_is_ten_words_on_each_side_within_the_block():
    words = [f"w{number}" for number in range(30)]
    found = links(
        f"<p>{' '.join(words[:15])} <a href=/a>here</a> {' '.join(words[15:])}"
        "<p>Mount Everest <a href=/b>click</a><p>elsewhere"
    )
    assert found["/a"][2].split() == words[5:25]
    assert found["/b"][2] == "Mount Everest"


def test_link_alone_in_its_block_takes_the_text_before_it_but_no_other_link():
    found = links("<p>Mount Everest</p><p> <a href=/a>More</a> </p><p><a href=/b>Home</a>")
    assert (found["/a"][2], found["/b"][2]) == ("Mount Everest", "")


def test_shortcuts_resolve_every_href_as_a_full_parse_does():
    pieces = [
        "a",
        "b.html",
        "/",
        "/",
        "..",
        ".",
        "?",
        "#",
        ":",
        "\\",
        " ",
        "\t",
        "é",
        "%2e",
        "http:",
        "//",
        "@",
    ]
    rng = random.Random(1)
    for _ in range(20_000):
        base = SITE + rng.choice(["/", "/x/y", "/x/?q=/z", ":81/x//y/"])
        href = "".join(rng.choices(pieces, k=rng.randrange(6)))
        expected = normalize(href, base)
        assert LinkCollector(base).resolve(href) == (None if expected == base else expected), (base, href)
