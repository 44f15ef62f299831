"""Explanations and previews as JSON and as plain text."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from crawladmin.tuning.effects import KINDS, Summary
from crawladmin.tuning.explain import Explanation
from crawladmin.wording import time_of_day
from fetcher.rules.words import RuleTrace

_ROWS_SHOWN = 5


def explanation_as_json(explanation: Explanation) -> dict[str, Any]:
    plain = ("url", "outcome", "reason", "depth", "path", "duplicate_of", "duplicates")
    return {name: getattr(explanation, name) for name in plain} | {
        "seen": explanation.url_id is not None,
        "checks": [asdict(check) for check in explanation.checks],
        "quotas": [asdict(quota) for quota in explanation.quotas],
        "word_rules": [trace_as_json(trace) for trace in explanation.word_rules],
        "visits": [
            {"at": visit.at, "status": visit.status, "seconds": visit.seconds, "failure": visit.failure}
            for visit in explanation.visits
        ],
        "fix": asdict(explanation.fix) if explanation.fix else None,
        "layer": explanation.placement.layer if explanation.placement else None,
        "revisits": asdict(explanation.placement) if explanation.placement else None,
    }


def trace_as_json(trace: RuleTrace) -> dict[str, Any]:
    terms = [asdict(condition) for condition in trace.conditions]
    return {"rule": trace.rule.quoted, "applies": trace.applies, "fired": trace.fired, "terms": terms}


def explanation_as_text(explanation: Explanation) -> Iterator[str]:
    yield explanation.url
    yield f"{explanation.outcome}: {explanation.reason}"
    sections = {
        "Found by way of": explanation.path[:-1],
        "Checks": [
            f"{'ok' if check.passed else 'NO'}  {check.name}{': ' * bool(check.detail)}{check.detail}"
            for check in explanation.checks
        ],
        "Quotas": [f"{quota.line}: {quota.used} of {quota.limit} used" for quota in explanation.quotas],
        "Word rules": [_trace_as_text(trace) for trace in explanation.word_rules if trace.applies],
        "Its duplicates": explanation.duplicates,
        "Fetches": [
            f"{time_of_day(visit.at)}  {visit.failure or f'HTTP {visit.status}'}"
            for visit in explanation.visits
        ],
    }
    if placement := explanation.placement:
        sections[f"Layer {placement.layer}"] = placement.why
    for heading, lines in sections.items():
        if lines:
            yield from ("", f"{heading}:", *(f"  {line}" for line in lines))
    if fix := explanation.fix:
        yield f"\nTo let it in, {'remove' if fix.removes else 'add'} this line in {fix.option}: {fix.line}"


def summary_as_text(summary: Summary) -> Iterator[str]:
    for kind, label in KINDS.items():
        effect = summary[kind]
        yield f"{label}: {effect['count']:,}"
        yield from (f"  {count:>9,}  {rule}" for rule, count in effect["by_rule"][:_ROWS_SHOWN])
        yield from (f"  {count:>9,}  on {host}" for host, count in effect["by_host"][:_ROWS_SHOWN])
        yield from (f"  {'such as':>9}  {sample['url']}" for sample in effect["samples"][:_ROWS_SHOWN])


def _trace_as_text(trace: RuleTrace) -> str:
    counts = ", ".join(f"{condition.term} × {condition.count}" for condition in trace.conditions)
    return f"{'fired' if trace.fired else 'quiet'}  {trace.rule.quoted}  ({counts})"
