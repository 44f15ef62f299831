import shutil
import subprocess

import pytest

from tests.support.web import redirect, text


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not on the PATH")
def test_what_wget_archived_is_searchable_once_imported(product, web):
    web.page(f"{web.root}/", links=["/moved", "/secret"])
    web[f"{web.root}/moved"] = redirect(web.page(f"{web.root}/fruit", "quince"))
    web[f"{web.root}/robots.txt"] = text("User-agent: *\nDisallow: /secret")
    subprocess.run(
        ["wget", "-qr", "--no-proxy", "--warc-file=site", web.root], cwd=product.folder, check=True
    )
    web.log.clear()
    done = product.run("import", "test", "site.warc.gz", "--private-network", "127.0.0.1")
    assert "2 indexed, 1 redirect, 1 robots" in done.stderr and not web.log
    assert [result["url"] for result in product.search("quince")["results"]] == [f"{web.root}/fruit"]
