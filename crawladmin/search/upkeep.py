"""What a supervisor asks of search. Each call is cheap enough for several a second."""

INDEXER_LOCK = "indexer"


def needs_indexer(only_crawl_id: int | None) -> bool:
    return False


def request_due_jobs(only_crawl_id: int | None) -> None:
    pass


def is_up_to_date(crawl_id: int) -> bool:
    return True
