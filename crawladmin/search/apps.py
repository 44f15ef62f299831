from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "crawladmin.search"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from crawladmin.crawls.signals import pages_purged
        from crawladmin.frontier.successions import pages_moved
        from crawladmin.search.curation.successors import follow_moves
        from crawladmin.search.index import renewal
        from crawladmin.search.links import schedule

        jobs.register(schedule.JOB, "crawladmin.search.links.analysis.analyse_links")
        pages_moved.connect(follow_moves)
        jobs.register(renewal.JOB, "crawladmin.search.index.renewal.index_again")
        pages_purged.connect(renewal.renew_after_purge)
