"""Whether an answer is one that anyone could have had."""

from crawladmin.crawls.models import Url
from crawladmin.frontier.fetch_task import FetchTask
from fetcher.download import Response
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.rules.restrictions import is_private, restriction_of


def answer_restriction(url: Url, task: FetchTask, answer: Response) -> int:
    restriction = restriction_of(task.authenticated, is_private(url.host, answer.address))
    if task.redirect_chain:
        restriction |= RedirectChain.load(task.redirect_chain).restriction_for(url.url)
    return restriction | task.archived_restriction
