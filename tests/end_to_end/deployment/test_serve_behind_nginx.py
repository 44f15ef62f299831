"""Runs the deployment guide's own nginx configuration, on loopback."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
import requests
from requests.adapters import HTTPAdapter

from crawladmin.environment import origin_of
from tests.support.product import ROOT
from tests.support.waiting import wait_until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
OFFICE, STRANGER, PASSER_BY = "127.0.0.2", "127.0.0.3", "127.0.0.4"
PASSWORD = "a long and unusual phrase"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class From(HTTPAdapter):
    def __init__(self, address):
        super().__init__()
        self.init_poolmanager(1, 1, source_address=(address, 0))


def free_port(address="127.0.0.1"):
    with socket.create_server((address, 0)) as probe:
        return probe.getsockname()[1]


def has_many_loopback_addresses():
    try:
        return bool(free_port(STRANGER))
    except OSError:
        return False


def guide_configuration(folder, port, upstream, only_search):
    whole, locations = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)
    servers = f"{whole[: whole.index('    location /')]}{locations}}}" if only_search else whole
    for shown, here in {
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/letsencrypt/live/crawl.example.org": str(folder),
        "http://127.0.0.1:8000": upstream,
        "192.0.2.0/24": OFFICE,
    }.items():
        servers = servers.replace(shown, here)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY)
    return (
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {servers} }}"
    )


@contextmanager
def nginx(folder, port, upstream, only_search):
    (folder / "nginx.conf").write_text(guide_configuration(folder, port, upstream, only_search))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: (folder / "pid").exists() or process.poll() is not None)
            yield
        finally:
            process.terminate()


def make_certificate(folder):
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run([*command.split(), *files], cwd=folder, check=True, capture_output=True)


def visitor(address, folder):
    session = requests.Session()
    session.trust_env, session.verify = False, str(folder / "fullchain.pem")
    session.mount("https://", From(address))
    return session


def submit(session, url, origin, **values):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', session.get(url).text)[1]
    # A visitor's own claim to an address must count for nothing.
    headers = {"Origin": origin, "X-Forwarded-For": "203.0.113.9"}
    return session.post(url, values | {"csrfmiddlewaretoken": token}, headers=headers, allow_redirects=False)


@pytest.mark.skipif(not (NGINX and has_many_loopback_addresses()), reason="needs nginx, and 127.0.0.0/8")
def test_forms_work_through_the_proxy_visitors_are_told_apart_and_search_alone_can_be_exposed(
    product, tmp_path
):
    port = free_port()
    origin = product.env["CRAWLADMIN_PUBLIC_URL"] = f"https://localhost:{port}"
    product.launch("crawl", product.crawl_file("a.test"), "--workers", 1)
    server = product.start("--workers", 1)
    wait_until(lambda: product.rows("SELECT 1 FROM crawls_installation WHERE default_crawl_id IS NOT NULL"))
    make_certificate(tmp_path)
    office, stranger = visitor(OFFICE, tmp_path), visitor(STRANGER, tmp_path)
    with nginx(tmp_path, port, server.root, only_search=False):
        account = {
            "username": "admin",
            "password1": PASSWORD,
            "password2": PASSWORD,
            "contact": "a@example.org",
        }
        assert submit(office, server.setup_link, "https://elsewhere.test", **account).status_code == 403
        created = submit(office, server.setup_link, origin, **account)
        assert created.status_code == 302 and "max-age" in created.headers["Strict-Transport-Security"]
        assert [cookie.secure for cookie in office.cookies] == [True, True]
        submit(stranger, f"{origin}/login/", origin, username="admin", password="wrong")
        assert product.rows("SELECT COUNT(*) FROM axes_accessattempt WHERE ip_address = '127.0.0.3'") == [
            (1,)
        ]
    with nginx(tmp_path, port, server.root, only_search=True):
        assert socket.gethostname() in office.get(f"{origin}/workers/").text
        assert stranger.get(f"{origin}/static/crawladmin/style.css").status_code == 200
        public = {"enabled": "on", "title": "Ours", "requests_per_minute": 2}
        assert submit(office, f"{origin}/settings/public-search/", origin, **public).status_code == 302
        search = f"{origin}/public/?q=anything"
        claims = [{"X-Forwarded-For": f"203.0.113.{number}"} for number in range(3)]
        assert [stranger.get(search, headers=claim).status_code for claim in claims] == [200, 200, 429]
        assert visitor(PASSER_BY, tmp_path).get(search).status_code == 200
        for path in ("/", "/login/", "/metrics", "/static/%2e%2e/login/"):
            assert stranger.get(origin + path).status_code == 403
    assert requests.get(f"{server.root}/healthz", allow_redirects=False).text == "ok\n"
    assert (
        requests.get(f"{server.root}/login/", allow_redirects=False).headers["Location"] == f"{origin}/login/"
    )


def test_the_deployment_check_is_clean_under_a_public_address(product):
    product.env["CRAWLADMIN_PUBLIC_URL"] = " Crawl.Example.org/ "
    assert "no issues" in product.run("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.parametrize("typed", ["http://crawl.example.org", "https://example.org/crawl", "https://"])
def test_a_public_address_that_cannot_work_is_refused(typed):
    with pytest.raises(SystemExit, match="must be an https address"):
        origin_of(typed)


def test_the_guide_names_every_environment_variable():
    source = "".join(path.read_text() for path in (ROOT / "crawladmin").rglob("*.py"))
    guide = (ROOT / "docs/deployment.md").read_text()
    assert {name for name in re.findall(r"CRAWLADMIN_[A-Z_]+", source) if name not in guide} == set()
