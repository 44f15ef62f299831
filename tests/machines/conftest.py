import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest

from tests.support import postgres
from tests.support.product import Product

SECRET = "$hared-secret-of-this-installation-" + "x" * 20


@pytest.fixture
def empty_database():
    url = postgres.create_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture
def machine(web, tmp_path):
    """Makes installations that share nothing but a database and a secret."""
    with ExitStack() as stack:

        def install(name, database_url, secret=SECRET, clock=None):
            (tmp_path / name).mkdir()
            product = stack.enter_context(closing(Product(tmp_path / name, web, database_url)))
            product.env["CRAWLADMIN_SECRET_KEY"] = secret
            if clock:
                product.env |= wrong_clock(clock)
            return product

        yield install


def wrong_clock(offset):
    """What `faketime` would set. As a wrapper it would stand between the test and the command's process."""
    if not shutil.which("faketime"):
        pytest.skip("needs faketime")
    shown = subprocess.run(
        ["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"], capture_output=True, text=True
    )
    return {"LD_PRELOAD": shown.stdout.strip(), "FAKETIME": offset, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
