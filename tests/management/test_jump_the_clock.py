import pytest

from tests.support.product import ROOT
from tests.support.waiting import wait_until
from tests.support.web import text

DAYS_30 = 30 * 24


@pytest.fixture
def set_clock(product, tmp_path):
    """Puts the clock that the product goes by so many hours ahead: this machine's, or PostgreSQL's."""
    link = tmp_path / "hours"

    def on_sqlite(hours):
        link.with_suffix(".new").symlink_to(str(hours))
        link.with_suffix(".new").replace(link)

    if not product.env["DATABASE_URL"]:
        on_sqlite(0)
        product.env |= {"PYTHONPATH": str(ROOT / "tests/support/wrong_clock"), "CLOCK_ERROR_HOURS": str(link)}
        return on_sqlite
    name = product.env["DATABASE_URL"].rpartition("/")[2]
    product.rows(
        f"ALTER DATABASE {name} SET search_path = public, pg_catalog; "
        "CREATE TABLE clock_error AS SELECT 0 AS hours; "
        "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS "
        "'SELECT pg_catalog.clock_timestamp() + make_interval(hours => hours) FROM clock_error'"
    )
    return lambda hours: product.rows(f"UPDATE clock_error SET hours = {hours}")


@pytest.mark.slow
def test_fetching_goes_on_politely_through_jumps_and_after_a_restart(product, web, set_clock):
    quick, slow = web.site("http://a.test", 32), web.site("http://b.test", 1)
    web["http://b.test/robots.txt"] = text("User-agent: *\nCrawl-delay: 2.5")
    file = product.crawl_file(quick[0], slow[0], delay_seconds=0.15)

    def goes_on():
        count = len(web.requests("a.test"))
        wait_until(lambda: len(web.requests("a.test")) > count + 3)

    run = product.launch("crawl", file)
    for hours in (DAYS_30, 0, -1, DAYS_30):
        goes_on()
        set_clock(hours)
    goes_on()
    run.terminate()
    run.wait()
    set_clock(0)
    product.run("crawl", file)
    assert product.outcomes() == dict.fromkeys(quick + slow, "indexed")
    assert min(web.pauses("a.test")) >= 0.15 and min(web.pauses("b.test")) >= 2.5
    assert "too late to renew" not in run.log.read_text()
