import re
import subprocess
import sys
import sysconfig
import venv

import pytest
import requests

from tests.support.product import ROOT


def install_wheel(folder):
    """Into a new environment, which borrows the dependencies of this one, so that nothing is downloaded."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "venv", symlinks=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "--disable-pip-version-check"]
    options = ["--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "install", *options, *folder.glob("*.whl")], check=True, capture_output=True)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv/bin/crawladmin"


@pytest.mark.slow
def test_the_installed_command_serves_its_screens_and_crawls_outside_the_checkout(product, web, tmp_path):
    product.program = [install_wheel(tmp_path)]
    product.env.pop("PYTHONPATH", None)
    server = product.start("--workers", 1)
    page = requests.get(server.setup_link)
    assert page.status_code == 200 and "Contact address" in page.text
    files = re.findall(r'"(/static/[^"]+)"', page.text)
    assert {path.rpartition(".")[2] for path in files} >= {"css", "js", "svg"}
    assert {requests.get(server.root + path).status_code for path in files} == {200}
    product.run("crawl", product.crawl_file(web.page("http://a.test/", "findable")), "--workers", 1)
    assert product.search("findable")["total"] == 1
