"""Two crawls' settings side by side."""

from typing import Any

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.difference import under_headers
from crawladmin.crawls.settings.fields import LinesField
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.reports.analysis.tables import Row
from fetcher.rules.lines import entry_lines
from fetcher.rules.word_rule import parse_word_rules

LINES_SHOWN = 100


def compare_settings(crawl: Crawl, other: Crawl) -> list[Row]:
    """Returns a row for each option. Secrets are masked, so two that differ look the same."""
    before, after = _masked_settings(crawl), _masked_settings(other)
    return [
        {"option": name, "label": str(field.label)}
        | (_lists if isinstance(field, LinesField) else _values)(name, before[name], after[name])
        for name, field in OPTIONS.items()
    ]


def _masked_settings(crawl: Crawl) -> dict[str, Any]:
    return CrawlSettings.from_dict(crawl.revisions.get(number=crawl.revision).settings).as_dict()


def _values(_: str, before: Any, after: Any) -> Row:
    are_lists = isinstance(before, list) and isinstance(after, list)
    is_same = sorted(before) == sorted(after) if are_lists else before == after
    return {"is_list": False, "is_same": is_same, "before": before, "after": after}


def _lists(option: str, before_text: str, after_text: str) -> Row:
    before, after = _entries(option, before_text), _entries(option, after_text)
    lost = [line for line in before if line not in after]
    gained = [line for line in after if line not in before]
    return {
        "is_list": True,
        "is_same": not (lost or gained),
        "before": _some(lost),
        "after": _some(gained),
        "both": _some([line for line in before if line in after]),
    }


def _entries(option: str, text: str) -> dict[str, None]:
    """Order and comments mean nothing, but a line means something else under another block's header."""
    if option == "word_filter":
        return dict.fromkeys(rule.quoted for rule in parse_word_rules(text))
    lines = [line.text for line in entry_lines(text)]
    return dict.fromkeys(under_headers(lines) if option == "site_access" else lines)


def _some(lines: list[str]) -> Row:
    return {"count": len(lines), "lines": lines[:LINES_SHOWN]}
