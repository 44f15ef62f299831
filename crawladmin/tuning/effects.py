"""Counts what a `DraftFrontier` would change, by kind, rule and host."""

from collections import Counter, defaultdict
from typing import Any

from crawladmin.crawls.models import Crawl, Url
from crawladmin.crawls.reasons import reason_of
from crawladmin.frontier import FrontierTransaction
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english

KINDS = {
    "leave_index": "Pages that leave the index",
    "enter_index": "Pages that come back into the index",
    "join_queue": "URLs that join the queue",
    "leave_queue": "URLs that leave the queue",
}
TOP = 20
# {"exact": bool, kind: {"count": int, "by_rule": [[reason, count]], "by_host": [[host, count]],
#  "samples": [{"url", "from", "to", "reason"}]}}, ready for JSON.
Summary = dict[str, Any]


class Effects:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._by_rule: dict[str, dict[str, float]] = {kind: defaultdict(float) for kind in KINDS}
        self._by_host: dict[str, dict[str, float]] = {kind: defaultdict(float) for kind in KINDS}
        self._samples: dict[str, dict[tuple[str, int], dict[str, str]]] = {kind: {} for kind in KINDS}
        self._sampled: Counter[tuple[str, str]] = Counter()

    def add(self, frontier: FrontierTransaction, found: list[Url], weight: float = 1) -> None:
        for url in found:
            # A draft never writes, so `outcome` is still the stored one.
            old, new = url.outcome, url.derive_outcome()
            for kind in _kinds(old, new):
                rule = self._rule(frontier, url, kind)
                self._by_rule[kind][rule] += weight
                self._by_host[kind][url.host] += weight
                self._sample(kind, rule, {"url": url.url, "from": old, "to": new, "reason": rule})

    def summary(self, *, is_exact: bool) -> Summary:
        return {"exact": is_exact} | {
            kind: {
                "count": round(sum(self._by_host[kind].values())),
                "by_rule": _top(self._by_rule[kind]),
                "by_host": _top(self._by_host[kind]),
                "samples": [self._samples[kind][key] for key in sorted(self._samples[kind], key=_turn)][:TOP],
            }
            for kind in KINDS
        }

    def _rule(self, frontier: FrontierTransaction, url: Url, kind: str) -> str:
        """Returns the rule that now refuses the URL, or the one that did."""
        if kind.startswith("leave"):
            is_duplicate = url.duplicate_of_id and not (url.verdict or url.page_verdict)
            return "a duplicate of a page that comes back" if is_duplicate else reason_of(url, self._crawl)
        before = frontier.as_loaded(url)
        if not before:
            return "a new seed" if url.parent_id is None else "linked from a page that is now followed"
        lifted = before["verdict_reason"] or before["page_reason"]
        if lifted:
            return f"no longer: {in_english(lifted)}"
        return "takes the place of its duplicate" if before["duplicate_of_id"] else "to be fetched again"

    def _sample(self, kind: str, rule: str, sample: dict[str, str]) -> None:
        """The rules take turns, so that a rare one is seen too."""
        turn = self._sampled[kind, rule]
        if turn < TOP and len(self._samples[kind]) < TOP * TOP:
            self._sampled[kind, rule] += 1
            self._samples[kind][rule, turn] = sample


def _kinds(old: str, new: str) -> list[str]:
    if old == new:
        return []
    leaves = {Outcome.INDEXED.value: "leave_index", Outcome.QUEUED.value: "leave_queue"}.get(old)
    enters = {Outcome.INDEXED.value: "enter_index", Outcome.QUEUED.value: "join_queue"}.get(new)
    return [kind for kind in (leaves, enters) if kind]


def _turn(key: tuple[str, int]) -> int:
    return key[1]


def _top(counts: dict[str, float]) -> list[list[object]]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [[name, round(count)] for name, count in ranked[:TOP]]
