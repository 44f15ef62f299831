from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "crawladmin.search"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from crawladmin.crawls.deletion import crawl_removed
        from crawladmin.search.links import schedule
        from crawladmin.search.removal import remove_crawl

        jobs.register(schedule.JOB, "crawladmin.search.links.analysis.analyse_links")
        crawl_removed.connect(remove_crawl)
