import json

import pytest

INI = """[general]
restrict_sites_by_url = true;
channel = '0';
[allowed_sites]
url[] = 'domain:test';
[seed_sites]
url[] = 'http://a.test/';
[disallowed_sites]
url[] = 'http://a.test/private/';
"""


@pytest.mark.slow
def test_a_crawl_ini_updates_the_crawl_of_its_name_and_can_be_previewed(product, web):
    web.page("http://a.test/", links=["/private/x", "http://b.test/"])
    web.page("http://b.test/")
    product.run("crawl", product.crawl_file("a.test", name="mine", max_depth=0), "--workers", 1)
    file = product.folder / "mine.ini"
    file.write_text(INI)
    assert "no meaning here, and were left out: channel (line 3)" in product.run("crawl", file).stderr
    assert web.requested() == ["http://a.test/", "http://b.test/"]

    file = file.with_name("crawl.ini")
    file.write_text(f"{INI}url[] = 'domain:b.test';")
    assert "b.test" in str(json.loads(product.run("preview", file, "--name", "mine", "--json").stdout))
