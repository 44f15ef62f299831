from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "crawladmin.search"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from crawladmin.crawls.deletion import crawl_removed
        from crawladmin.crawls.ledger.successions import pages_moved
        from crawladmin.search.links import schedule
        from crawladmin.search.removal import remove_crawl
        from crawladmin.search.successors import follow_moves

        jobs.register(schedule.JOB, "crawladmin.search.links.analysis.analyse_links")
        crawl_removed.connect(remove_crawl)
        pages_moved.connect(follow_moves)
