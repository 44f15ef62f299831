"""An explanation, laid out for the screen."""

from crawladmin.tuning.explain import Explanation
from fetcher.rules.words import RuleTrace

WORD_RULES_SHOWN = 100


def judgement_of(explanation: Explanation) -> dict[str, object]:
    deciding = next((check for check in explanation.checks if not check.passed), None)
    return {"explanation": explanation, "deciding": deciding} | word_rules_of(explanation.word_rules)


def word_rules_of(traces: list[RuleTrace]) -> dict[str, object]:
    """In their order. Of a long filter, those that tell most about this page."""
    shown = sorted(traces, key=_tells_least)[:WORD_RULES_SHOWN]
    return {
        "word_rules": sorted(shown, key=lambda trace: trace.rule.line),
        "word_rules_left_out": len(traces) - len(shown),
    }


def _tells_least(trace: RuleTrace) -> tuple[bool, bool, bool]:
    return not trace.fired, not trace.applies, not any(term.count for term in trace.conditions)
