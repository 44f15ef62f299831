from bs4 import BeautifulSoup


def test_every_tab_and_part_leads_to_a_screen_that_marks_it(crawler, admin):
    def links(path, selector):
        page = BeautifulSoup(admin.get(path).text, "html.parser")
        return {link.text: link["href"] for link in page.select(selector)}

    def marked(path):
        return list(links(path, "#tabs [aria-current], .parts [aria-current]"))

    root = f"/crawls/{crawler.create('a.test').pk}/"
    tabs = links(root, "#tabs a")
    assert len(tabs) == 7
    for tab, path in tabs.items():
        assert marked(path)[0] == tab
        for part, part_path in links(path, ".parts a").items():
            assert marked(part_path) == [tab, part]
    assert marked(f"{root}purge/") == ["Options", "History"]
    assert marked(f"{root}explain/?url=a.test") == ["Pages and URLs"]
