from contextlib import ExitStack, closing

import pytest

from tests.support import postgres
from tests.support.product import ROOT, Product

WRONG_CLOCK = ROOT / "tests/support/wrong_clock"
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

        def install(name, database_url, secret=SECRET, hours_ahead=0):
            (tmp_path / name).mkdir()
            product = stack.enter_context(closing(Product(tmp_path / name, web, database_url)))
            product.env["CRAWLADMIN_SECRET_KEY"] = secret
            if hours_ahead:
                product.env |= {"PYTHONPATH": str(WRONG_CLOCK), "CLOCK_ERROR_HOURS": str(hours_ahead)}
            return product

        yield install
