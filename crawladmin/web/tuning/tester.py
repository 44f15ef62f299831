"""Trying the unsaved rules of the options form on a URL or on pasted text."""

from django.http import HttpRequest

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.options import OPTIONS
from crawladmin.reports.live.lists import urls_by_text
from crawladmin.tuning.explain import explain
from crawladmin.web.options_form import OptionsForm
from crawladmin.web.tuning.explain import spelled
from crawladmin.web.tuning.judgement import judgement_of, word_rules_of

MAX_PASTED = 1_000_000


def try_rules(request: HttpRequest, crawl: Crawl, form: OptionsForm) -> dict[str, object]:
    given, pasted = (
        request.POST.get(name, "").replace("\0", "").strip() for name in ("test_url", "test_text")
    )
    if not form.is_valid():
        return {"test_problems": _problems_of(form)}
    if not (given or pasted):
        return {"test_problems": ["Give a URL, some text, or both."]}
    if len(pasted) > MAX_PASTED:
        return {"test_problems": [f"The limit is {MAX_PASTED:,} characters of text."]}
    rules = CrawlRules(form.settings())
    try:
        text = spelled(crawl, given) if given else next(iter(rules.seeds))
    except ValueError as error:
        return {"test_problems": [f"That URL cannot be tested: {error}."]}
    result: dict[str, object] = {"tested": text}
    if given:
        result |= judgement_of(explain(crawl, text, rules)) | {
            "url": urls_by_text(crawl.pk, [text]).get(text)
        }
    if pasted:
        result |= word_rules_of(rules.words.trace(text, "", pasted))
        result["on_pasted"] = rules.words.judge(text, "", pasted)
    return result


def _problems_of(form: OptionsForm) -> list[str]:
    labels = {name: field.label for name, field in OPTIONS.items()}
    return [
        f"{labels.get(each.option, 'The form')}{f', line {each.line:,}' if each.line else ''}: {each.message}"
        for each in form.problems()
    ]
