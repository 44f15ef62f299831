from crawladmin.crawls import control
from crawladmin.crawls.models import Url
from crawladmin.db import sql
from crawladmin.runtime.database.maintenance import Statistics
from tests.support import postgres


def crawl_of(crawler, name, size):
    crawl = crawler.create(
        *(f"http://h{number % 20}.test/{name}/{number}" for number in range(size)), name=name
    )
    crawler.run_jobs()
    return crawl


@postgres.needs_postgresql
def test_a_new_crawl_beside_an_old_one_looks_urls_up_and_does_not_read_them_all(crawler):
    crawl_of(crawler, "old", 3000)
    sql.run("ANALYZE crawls_url")
    new = crawl_of(crawler, "new", 3000)
    control.start(new)
    statistics = Statistics()
    statistics.tick()
    statistics.sampling.join()
    wanted = [f"http://h1.test/unknown/{number}" for number in range(50)]
    plan = Url.objects.filter(crawl=new, url__in=wanted).explain()
    assert "url_spelling" in plan and "Filter" not in plan
