import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from django.contrib.auth.models import User

from crawladmin.crawls.models import Recipients
from crawladmin.search.catch_up import catch_up
from crawladmin.search.service import search
from crawladmin.web.shared.roles import Role, set_role
from tests.support.browser import PASSWORD
from tests.support.crawler import Crawler
from tests.support.keeper import Keeper
from tests.support.product import Product
from tests.support.receivers import Webhook, receiving
from tests.support.templates import missing_attributes
from tests.support.web import Web


@pytest.fixture(autouse=True)
def strict_templates():
    with missing_attributes() as missing:
        yield missing
    assert not missing, f"Templates read attributes that do not exist: {sorted(missing)}"


@pytest.fixture
def web():
    made_up = Web()
    yield made_up
    made_up.close()


@pytest.fixture
def crawler(web, transactional_db, monkeypatch, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return Crawler(web, monkeypatch)


@pytest.fixture
def keeper(crawler, web):
    return Keeper(crawler, web)


@pytest.fixture(scope="session")
def prepared_data(tmp_path_factory):
    """A data folder that is already migrated, which saves each test a second or two."""
    product = Product(tmp_path_factory.mktemp("prepared"), None, database_url="")
    product.run("export", "nothing", check=False)
    return product.data


@pytest.fixture
def product(web, tmp_path, prepared_data):
    installed = Product(tmp_path, web)
    shutil.copytree(prepared_data, installed.data)
    yield installed
    installed.close()


@pytest.fixture
def small_disk(product):
    mount = ["mount", "-t", "tmpfs", "-o", "size=60m", "tmpfs", product.data]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("only root on Linux can mount a small disk")
    yield product.data
    product.kill_launched()
    subprocess.run(["umount", "--lazy", product.data], check=True)


@pytest.fixture
def every_name_is_loopback(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *more, **named: resolve("127.0.0.1", *more, **named)
    )


@pytest.fixture
def log_in(client, transactional_db):
    def as_role(role):
        user = User(username=role.label)
        user.set_password(PASSWORD)
        set_role(user, role)
        user.save()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return as_role


@pytest.fixture
def admin(log_in):
    return log_in(Role.ADMINISTRATOR)


@pytest.fixture
def ask(crawler):
    def answer(query, **options):
        catch_up(crawler.crawl.pk)
        return search([crawler.crawl.pk], query, **options)

    return answer


@pytest.fixture
def find(ask):
    return lambda query, **options: [each.page.url for each in ask(query, **options).results]


@pytest.fixture
def sample():
    return lambda name: (Path(__file__).parent / "support" / "samples" / name).read_text("utf-8")


@pytest.fixture
def hook(crawler):
    with receiving(Webhook) as server:
        address = f"http://127.0.0.1:{server.port}/hook?sid=0123456789abcdef0123456789abcdef"
        Recipients.objects.create(pk=1, webhook=address, private_networks="127.0.0.1")
        yield server


def pytest_make_parametrize_id(val, argname):
    """Gzip data holds the time, and parallel workers must agree on the names of the tests."""
    return argname if isinstance(val, bytes) else None
