from django.apps import AppConfig


class CrawlsConfig(AppConfig):
    name = "crawladmin.crawls"

    def ready(self) -> None:
        from crawladmin.crawls import jobs

        jobs.register("apply", "crawladmin.crawls.rejudge.apply_rules")
        jobs.register("settle", "crawladmin.crawls.rejudge.settle_marked")
        jobs.register("delete", "crawladmin.crawls.deletion.delete_crawl")
