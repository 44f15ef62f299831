from django.apps import AppConfig


class CrawlsConfig(AppConfig):
    name = "crawladmin.crawls"

    def ready(self) -> None:
        from crawladmin.crawls import jobs

        jobs.register("apply", "crawladmin.crawls.tuning.apply.apply_rules")
        jobs.register("preview", "crawladmin.crawls.tuning.preview.preview_job")
        jobs.register("purge", "crawladmin.crawls.tuning.purge.purge_refused")
        jobs.register("retry", "crawladmin.crawls.tuning.refetch.retry_failures")
        jobs.register("settle", "crawladmin.crawls.tuning.settle.settle_marked")
        jobs.register("survey", "crawladmin.crawls.insight.survey.survey_crawl")
        jobs.register("comparison", "crawladmin.crawls.insight.comparison.compare_crawls")
        jobs.register("delete", "crawladmin.crawls.deletion.delete_crawl")
