"""What a button or a call may do to a whole crawl."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest

from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.tuning.revisions import create_crawl
from crawladmin.web.roles import locked_options


def _retry_hosts(crawl: Crawl) -> None:
    control.retry_hosts(crawl.pk)
    control.reopen_if_finished(crawl)


ACTIONS: dict[str, Callable[[Crawl], None]] = {
    "start": control.start,
    "pause": control.pause,
    "stop": control.stop,
    "refresh": refresh_now,
    "make-default": control.make_default,
    "retry-hosts": _retry_hosts,
    "retry-jobs": lambda crawl: jobs.retry_failed(crawl.pk),
}


@contextmanager
def refusal_shown(request: HttpRequest, crawl: Crawl) -> Iterator[None]:
    """If the crawl may not go on, the next screen says why."""
    try:
        yield
    except control.Refused as refusal:
        messages.error(request, f"{crawl.name} cannot go on. {refusal}")


def clone_as(request: HttpRequest, crawl: Crawl, name: str) -> Crawl:
    """The copy goes without the options that the user's role may not set."""
    withheld = {option: getattr(DEFAULTS, option) for option in locked_options(request.user)}
    return create_crawl(name, replace(settings_of(crawl), **withheld), request.user.get_username())
