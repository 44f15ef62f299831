"""The word filter: applies its rules to a page, or traces each of them for the operator."""

from dataclasses import dataclass

from fetcher.outcomes import NO_DIRECTIVES, Directive, Verdict
from fetcher.reasons import Code
from fetcher.rules.sites import SiteList
from fetcher.rules.word_counts import PageCounts, TermFinder
from fetcher.rules.word_rule import OUTCOMES, Block, WordRule, parse_word_rules


@dataclass(frozen=True, slots=True)
class WordVerdict:
    directives: Directive = NO_DIRECTIVES
    verdict: Verdict | None = None
    fired: tuple[str, ...] = ()  # each rule with its block header


@dataclass(frozen=True, slots=True)
class ConditionTrace:
    term: str
    negated: bool
    count: int
    need: int  # the condition holds from this count up or, when negated, below it
    holds: bool


@dataclass(frozen=True, slots=True)
class RuleTrace:
    rule: WordRule
    applies: bool
    conditions: tuple[ConditionTrace, ...]
    fired: bool


_BLANK_PAGE = PageCounts("", {})


class WordFilter:
    def __init__(self, text: str) -> None:
        self.rules = rules = parse_word_rules(text)
        blocks = {rule.block for rule in rules}
        self._sites = SiteList(block.site for block in blocks if block.site)
        self._has_global_rules = Block() in blocks
        self._negated_headers = {block.site.line for block in blocks if block.site and block.negated}
        self._finder = TermFinder(condition for rule in rules for condition in rule.conditions)
        # A rule none of whose terms occur does what it does on a blank page, so most need no check.
        self._fire_when_blank = {index for index, rule in enumerate(rules) if _fires(rule, _BLANK_PAGE)}
        self._by_needle: dict[str, list[int]] = {}
        for index, rule in enumerate(rules):
            for condition in rule.conditions:
                self._by_needle.setdefault(condition.needle, []).append(index)

    def applies_to(self, url: str) -> bool:
        return self._has_global_rules or self._matching_headers(url) != self._negated_headers

    def judge(self, url: str, title: str, text: str) -> WordVerdict:
        if not self.applies_to(url):
            return WordVerdict()
        headers = self._matching_headers(url)
        counts = self._finder.count(title, text)
        in_question = self._fire_when_blank.union(*(self._by_needle[needle] for needle in counts.starts))
        rules = (self.rules[index] for index in sorted(in_question))
        return _add_up([rule for rule in rules if _applies(rule.block, headers) and _fires(rule, counts)])

    def trace(self, url: str, title: str, text: str) -> list[RuleTrace]:
        headers = self._matching_headers(url)
        counts = self._finder.count(title, text)
        return [_trace(rule, _applies(rule.block, headers), counts) for rule in self.rules]

    def _matching_headers(self, url: str) -> set[int]:
        return {site.line for site in self._sites.all_matches(url)}


def _applies(block: Block, matching_headers: set[int]) -> bool:
    return block.site is None or (block.site.line in matching_headers) != block.negated


def _fires(rule: WordRule, counts: PageCounts) -> bool:
    return all(map(counts.holds, rule.conditions)) != rule.inverted


def _trace(rule: WordRule, applies: bool, counts: PageCounts) -> RuleTrace:
    conditions = tuple(
        ConditionTrace(each.term, each.negated, counts.count(each), counts.need(each), counts.holds(each))
        for each in rule.conditions
    )
    return RuleTrace(rule, applies, conditions, applies and _fires(rule, counts))


def _add_up(fired: list[WordRule]) -> WordVerdict:
    directives = NO_DIRECTIVES
    for each in {rule.directives for rule in fired}:
        directives |= each
    verdicts = (
        Verdict(outcome, Code.WORD_RULE(rule.quoted))
        for outcome in OUTCOMES.values()
        for rule in fired
        if rule.outcome is outcome
    )
    return WordVerdict(directives, next(verdicts, None), tuple(rule.quoted for rule in fired))
