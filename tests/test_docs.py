import re
import shlex

import pytest
from django.core.management import get_commands, load_command_class

from crawladmin.crawls.settings.crawl_file import read_crawl_file
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.management.main import COMMANDS, overview
from docs import make_reference
from tests.support.product import ROOT
from tests.support.raw_server import RawServer, answer
from tests.support.web import Reply

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "benchmarks/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands_in(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    found = (re.match(r"(?:\w+=\S+ )*crawladmin ([^|>]*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match and "[" not in match[1]]


@pytest.mark.parametrize("name", make_reference.PAGES)
def test_the_reference_is_that_of_the_declarations(name):
    assert (ROOT / "docs" / name).read_text() == make_reference.PAGES[name]()


def test_the_overview_lists_every_command():
    assert set(COMMANDS) == {name for name, app in get_commands().items() if app == "crawladmin"}
    assert all(f"\n  {name} " in overview() for name in COMMANDS)


def test_every_crawl_file_in_the_docs_is_valid():
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    assert len(examples) > 3
    for example in examples:
        missing = {"name": '"example"', "seeds": '["example.org"]'}
        start = "".join(f"{key} = {value}\n" for key, value in missing.items() if f"{key} =" not in example)
        read_crawl_file(start + example, lambda name: DEFAULTS)


def test_every_command_in_the_docs_is_accepted():
    calls = [call for page in PAGES for call in commands_in(page)]
    assert len(calls) > 10
    for name, *arguments in calls:
        load_command_class(get_commands()[name], name).create_parser("crawladmin", name).parse_args(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_first_crawl_works_as_written(product):
    page = ROOT / "docs/first-crawl.md"
    server = RawServer(answer(b"<html><title>Git</title>An interactive rebase", "Content-Type: text/html"))

    def served_here(text):
        return text.replace(":9100", f":{server.port}")

    try:
        (product.folder / "git.toml").write_text(served_here(blocks(page, "toml")[0]))
        crawl, search = (product.run(*map(served_here, call)) for call in commands_in(page))
    finally:
        server.stop()
    assert "Note:" not in crawl.stderr and "1 result for interactive rebase" in search.stdout


def test_the_walk_through_a_national_crawl_works_as_written(product, web):
    page = ROOT / "docs/national-crawl.md"
    web.fallback = lambda request: Reply(status=404)
    web.page("http://www.canada.ca/", links=[web.page("http://spam.ca/", "online casino casino casino")])
    web.page("http://en.wikipedia.org/wiki/Canada", "Canada", ["France"])
    web.page("http://en.wikipedia.org/wiki/France", "France")
    # The test web speaks plain http, and is reached through its proxy.
    written = (
        blocks(page, "toml")[0].replace("https:", "http:") + f'proxy = "{web.proxy}"\ndelay_seconds = 0\n'
    )
    file, outputs = product.folder / "canada.toml", {}
    file.write_text(written)
    for call in commands_in(page):
        if call[0] == "preview":
            file.write_text(written.replace('"""\n[', '"""\ncasino#3:NOPROCESS\n['))
        outputs[call[0]] = product.run(*(each.replace("https:", "http:") for each in call)).stdout
    assert "filtered: word filter rule" in outputs["explain"] and "spam.ca" in outputs["search"]
    assert "leave the index: 1" in outputs["preview"]
    assert product.search("casino", name="canada")["total"] == 0
    assert (product.folder / "canada.warc.gz").stat().st_size
