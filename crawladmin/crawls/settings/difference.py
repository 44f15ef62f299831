"""What a change of settings adds and removes, with secrets masked. Its time grows with the lists' length."""

from collections.abc import Iterable, Iterator
from typing import Any

from crawladmin.crawls.settings.fields import LinesField, ListField
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings

LINES_KEPT = 200
# {"option", "label"} and either {"before", "after"} or {"removed", "added"}, each {"count", "lines"}.
# It has neither pair if only a secret changed. Ready for JSON.
OptionChange = dict[str, Any]


def difference_between(old: CrawlSettings, new: CrawlSettings) -> list[OptionChange]:
    before, after = old.masked(), new.masked()
    return [
        {"option": name, "label": str(field.label)}
        | _change(name, getattr(before, name), getattr(after, name))
        for name, field in OPTIONS.items()
        if getattr(old, name) != getattr(new, name)
    ]


def _change(option: str, before: Any, after: Any) -> OptionChange:
    if before == after:
        return {}
    if not isinstance(OPTIONS[option], LinesField):
        return {"before": in_words(option, before), "after": in_words(option, after)}
    old, new = _lines(option, before), _lines(option, after)
    return {"removed": _only_in(old, new), "added": _only_in(new, old)}


def _lines(option: str, text: str) -> dict[str, None]:
    lines = filter(None, text.split("\n"))
    return dict.fromkeys(lines if isinstance(OPTIONS[option], ListField) else under_headers(lines))


def under_headers(lines: Iterable[str]) -> Iterator[str]:
    """Puts its block's header before each line, since a line means something else in another block."""
    header = ""
    for line in lines:
        if line.startswith("["):
            header = line.partition("] ")[0].removesuffix("]") + "] "
        yield line if line.startswith("[") else header + line


def _only_in(these: dict[str, None], others: dict[str, None]) -> dict[str, Any]:
    lines = [line for line in these if line not in others]
    return {"count": len(lines), "lines": lines[:LINES_KEPT]}


def in_words(option: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return ", ".join(value)
    if value in (None, ""):
        return "not set"
    return str(dict(getattr(OPTIONS[option], "choices", ())).get(value, value))
