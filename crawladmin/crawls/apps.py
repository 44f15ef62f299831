from django.apps import AppConfig
from django.conf import settings


class CrawlsConfig(AppConfig):
    name = "crawladmin.crawls"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from fetcher.download.buffer import BUDGET

        BUDGET.folder = settings.DATA_DIR  # the usual temporary folder may itself be memory
        # These kinds are stored, and the API shows them.
        jobs.register("apply", "crawladmin.tuning.apply.apply_rules")
        jobs.register("quotas", "crawladmin.tuning.recount.recount_quotas")
        jobs.register("clock", "crawladmin.crawling.clock_jumps.correct_crawl")
        jobs.register("preview", "crawladmin.tuning.preview.preview_job")
        jobs.register("purge", "crawladmin.tuning.purge.purge_refused")
        jobs.register("retry", "crawladmin.tuning.refetch.retry_failures")
        jobs.register("settle", "crawladmin.crawling.reevaluation.reevaluate_marked")
        jobs.register("survey", "crawladmin.reports.analysis.survey.survey_crawl")
        jobs.register("comparison", "crawladmin.reports.analysis.comparison.compare_crawls")
        jobs.register("import", "crawladmin.exchange.archives.job.import_archives")
        jobs.register("refresh", "crawladmin.crawling.freshness.refresh.queue_everything")
        jobs.register("revisit", "crawladmin.crawling.freshness.due.queue_due")
        jobs.register("layers", "crawladmin.crawling.freshness.layers.place_in_layers")
        jobs.register("lastmod", "crawladmin.crawling.freshness.lastmod.compare_dates")
        jobs.register("holds", "crawladmin.crawling.freshness.holds.review_holds")
        jobs.register("delete", "crawladmin.runtime.deletion.delete_crawl")
