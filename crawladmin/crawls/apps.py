from django.apps import AppConfig
from django.conf import settings


class CrawlsConfig(AppConfig):
    name = "crawladmin.crawls"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from fetcher.download.buffer import BUDGET

        BUDGET.folder = settings.DATA_DIR  # the usual temporary folder may itself be memory
        jobs.register("apply", "crawladmin.crawls.tuning.apply.apply_rules")
        jobs.register("quotas", "crawladmin.crawls.tuning.recount.recount_quotas")
        jobs.register("clock", "crawladmin.crawls.clock_jumps.correct_crawl")
        jobs.register("preview", "crawladmin.crawls.tuning.preview.preview_job")
        jobs.register("purge", "crawladmin.crawls.tuning.purge.purge_refused")
        jobs.register("retry", "crawladmin.crawls.tuning.refetch.retry_failures")
        jobs.register("settle", "crawladmin.crawls.tuning.settle.settle_marked")
        jobs.register("survey", "crawladmin.crawls.insight.survey.survey_crawl")
        jobs.register("comparison", "crawladmin.crawls.insight.comparison.compare_crawls")
        jobs.register("import", "crawladmin.crawls.archives.job.import_archives")
        jobs.register("refresh", "crawladmin.crawls.freshness.refresh.queue_everything")
        jobs.register("revisit", "crawladmin.crawls.freshness.due.queue_due")
        jobs.register("layers", "crawladmin.crawls.freshness.placing.place_in_layers")
        jobs.register("lastmod", "crawladmin.crawls.freshness.lastmod.compare_dates")
        jobs.register("holds", "crawladmin.crawls.freshness.holds.review_holds")
        jobs.register("delete", "crawladmin.crawls.deletion.delete_crawl")
