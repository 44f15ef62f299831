from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "crawladmin.search"

    def ready(self) -> None:
        from crawladmin.crawls import jobs
        from crawladmin.crawls.signals import pages_moved, pages_purged
        from crawladmin.search import upkeep
        from crawladmin.search.curation.successors import follow_moves
        from crawladmin.search.links import schedule

        jobs.register(schedule.JOB, "crawladmin.search.links.analysis.analyse_links")
        pages_moved.connect(follow_moves)
        jobs.register(upkeep.REINDEX_JOB, "crawladmin.search.upkeep.reindex")
        pages_purged.connect(upkeep.reindex_after_purge)
