"""A crawl's settings as model rows, and back. The workers' rules are built from these rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from crawladmin.crawls.models import (
    AllowedSite,
    Comment,
    Crawl,
    DisallowedSite,
    Quota,
    Seed,
    SettingLine,
    WordRule,
)
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.db import sql
from fetcher.rules.lines import Line, text_of, written_lines
from fetcher.rules.site_rule import parse_site_rules

_MODELS: dict[str, tuple[type[SettingLine], ...]] = {
    "seeds": (Seed,),
    "allowed": (AllowedSite,),
    "disallowed": (DisallowedSite, Quota),
    "word_filter": (WordRule,),
}


def settings_of(crawl: Crawl) -> CrawlSettings:
    """Returns the settings with their secrets. Mask them before they are shown."""
    texts = {}
    for option, models in _MODELS.items():
        lines = dict(Comment.objects.filter(crawl=crawl, option=option).values_list("line", "text"))
        for model in models:
            lines.update(model._default_manager.filter(crawl=crawl).values_list("line", "text"))
        texts[option] = text_of(lines)
    return CrawlSettings.from_dict(crawl.options | texts)


def write_rows(crawl: Crawl, settings: CrawlSettings, stored: CrawlSettings) -> None:
    """Changes the rows from `stored` to `settings`. The caller saves the crawl."""
    crawl.options = {key: value for key, value in settings.as_dict().items() if key not in _MODELS}
    for option, models in _MODELS.items():
        text = getattr(settings, option)
        if text == getattr(stored, option):
            continue
        lines = list(written_lines(text))
        _write_lines(crawl, Comment, ((line, {}) for line in lines if line.is_comment), option=option)
        quotas = {}
        if Quota in models:
            quotas = {rule.line: rule.pattern for rule in parse_site_rules(text, quotas=True) if rule.quota}
            with_quota = (line for line in lines if line.number in quotas)
            _write_lines(crawl, Quota, ((line, {"pattern": quotas[line.number]}) for line in with_quota))
        entries = (line for line in lines if not line.is_comment and line.number not in quotas)
        _write_lines(crawl, models[0], ((line, {}) for line in entries))


def _write_lines(
    crawl: Crawl, model: type[SettingLine], lines: Iterable[tuple[Line, dict[str, Any]]], **key: str
) -> None:
    # SQL, since a list may have a million lines, and the ORM takes over three times as long to write them.
    table = sql.table(model)
    existing = defaultdict(list)
    rows = model._default_manager.filter(crawl=crawl, **key).order_by("-line")
    for row_id, number, text in rows.values_list("pk", "line", "text"):
        existing[text].append((row_id, number))
    added, moved = [], []
    for line, extra in lines:
        if existing.get(line.text):
            row_id, number = existing[line.text].pop()
            if number != line.number:
                moved.append((line.number, row_id))
        else:
            added.append(table.new(crawl_id=crawl.pk, line=line.number, text=line.text, **key, **extra))
    table.delete([row_id for leftovers in existing.values() for row_id, _ in leftovers])
    sql.run_many(f"UPDATE {table.name} SET line = %s WHERE id = %s", moved)
    table.insert(added)
