from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Job
from crawladmin.management.base import ProductCommand, bounded, crawl_named, read_text
from crawladmin.search.catch_up import catch_up
from crawladmin.search.ranking.signals import SIGNALS
from crawladmin.search.results.highlighting import plain
from crawladmin.search.results.pages import Result
from crawladmin.search.service import MAX_DEPTH, SearchResponse, search
from crawladmin.terminal import for_terminal, json_line
from crawladmin.wording import counted


class Command(ProductCommand):
    help = "Searches a crawl's pages."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the crawl's name")
        parser.add_argument(
            "words",
            nargs="*",
            metavar="QUERY",
            help="one or more words; put -- before any that starts with -",
        )
        parser.add_argument("--queries", type=Path, metavar="FILE", help="answers a query on each line")
        parser.add_argument("--json", action="store_true", help="one line of JSON for each query")
        parser.add_argument("--limit", type=bounded(int, 1, MAX_DEPTH), default=10, help="default: 10")
        parser.add_argument("--why", action="store_true", help="shows what each result's score is made of")
        parser.add_argument(
            "--also", action="append", default=[], metavar="NAME", help="searches this crawl too"
        )

    def handle(self, *, words: list[str], queries: Path | None, **options: Any) -> None:
        query = " ".join(words) if words else None
        if (query is None) == (queries is None):
            raise CommandError("Give either a QUERY or --queries FILE.")
        lines = [line.strip() for line in read_text(queries).split("\n") if line.strip()] if queries else []
        crawl_ids = [crawl_named(name).pk for name in (options["name"], *options["also"])]
        for crawl_id in crawl_ids:
            catch_up(crawl_id)
        for job in Job.objects.filter(crawl_id__in=crawl_ids, kind=jobs.INDEXING).exclude(error=""):
            self.say(f"Warning: Results may be missing or out of date, since indexing failed: {job.error}")
        for text in lines if query is None else [query.encode(errors="replace").decode()]:
            answer = _search_with_repair(crawl_ids, text, options["limit"])
            for notice in answer.notices:
                self.say(notice)
            if options["json"]:
                self.stdout.write(json_line(answer.as_dict(why=options["why"])))
            else:
                self.stdout.write("\n".join(map(for_terminal, _lines(answer, options["why"]))) + "\n\n")


def _search_with_repair(crawl_ids: list[int], text: str, limit: int) -> SearchResponse:
    """Searches again after a repair if the query met damage in the index."""
    answer = search(crawl_ids, text, limit=limit)
    if answer.is_complete:
        return answer
    for crawl_id in crawl_ids:
        catch_up(crawl_id)
    return search(crawl_ids, text, limit=limit)


def _lines(answer: SearchResponse, why: bool) -> list[str]:
    lines = [f"{counted(answer.total, 'result')} for {answer.query}"]
    if answer.suggestion:
        lines.append(f"Did you mean: {answer.suggestion}")
    if answer.topics:
        lines.append(f"Topics: {'; '.join(topic.label for topic in answer.topics)}")
    for result in answer.results:
        lines += ["", *_result_lines(result, why)]
    return lines


def _result_lines(result: Result, why: bool) -> list[str]:
    kind = " (a linked file, not fetched)" if result.page.is_file else ""
    details = [result.page.url, plain(result.snippet)]
    if why:
        details += [f"{value:.3f}  {SIGNALS[name]}" for name, value in result.signals.items() if value]
    return [f"{result.position}. {plain(result.title)}{kind}", *(f"   {each}" for each in details if each)]
