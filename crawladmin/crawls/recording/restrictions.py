"""Whether an answer is one that anyone could have had."""

from crawladmin.crawls.models import Url
from crawladmin.crawls.recording.errand import Errand
from fetcher.download import Response
from fetcher.restrictions import is_private, restriction_of
from fetcher.trail import Trail


def answer_restriction(url: Url, errand: Errand, answer: Response) -> int:
    restriction = restriction_of(errand.authenticated, is_private(url.host, answer.address))
    if errand.trail:
        restriction |= Trail.load(errand.trail).restriction_for(url.url)
    return restriction | errand.archived_restriction
