from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "crawladmin.search"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from crawladmin.crawls.deletion import crawl_removed, pages_purged
        from crawladmin.crawls.ledger.successions import pages_moved
        from crawladmin.search import renewal
        from crawladmin.search.links import schedule
        from crawladmin.search.removal import remove_crawl
        from crawladmin.search.successors import follow_moves

        jobs.register(schedule.JOB, "crawladmin.search.links.analysis.analyse_links")
        crawl_removed.connect(remove_crawl)
        pages_moved.connect(follow_moves)
        jobs.register(renewal.JOB, "crawladmin.search.renewal.index_again")
        pages_purged.connect(renewal.renew_after_purge)
