"""Explanations and previews."""

from typing import Literal

from pydantic import Field

from crawladmin.crawling.freshness.placement import Placement
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.explain import Check, QuotaState
from crawladmin.web.api.schemas.common import Output, Time
from crawladmin.web.api.schemas.settings import Change, OptionChange
from crawladmin.web.options.views import MAX_PASTED
from fetcher.outcomes import Outcome
from fetcher.rules.words import ConditionTrace


class Trial(Change):
    url: str
    text: str = Field("", max_length=MAX_PASTED, description="Judged by the word filter, as if at that URL")


class WordRule(Output):
    rule: str
    applies: bool
    fired: bool
    terms: list[ConditionTrace]


class Visit(Output):
    at: Time
    status: int
    seconds: float
    failure: str


class Explanation(Output):
    url: str
    seen: bool
    outcome: Outcome
    reason: str
    depth: int | None
    path: list[str] = Field(description="From a seed to this URL")
    checks: list[Check] = Field(description="In order. The first that fails decides.")
    quotas: list[QuotaState]
    word_rules: list[WordRule]
    duplicate_of: str | None
    duplicates: list[str]
    visits: list[Visit]
    fix: Fix | None
    layer: str | None
    revisits: Placement | None


class TrialResult(Explanation):
    word_rules_on_text: list[WordRule]


class Sample(Output):
    url: str
    before: str = Field(validation_alias="from")
    after: str = Field(validation_alias="to")
    reason: str


class Effect(Output):
    count: int
    by_rule: list[tuple[str, int]]
    by_host: list[tuple[str, int]]
    samples: list[Sample]


class Preview(Output):
    id: int
    based_on: int
    state: Literal["open", "done", "failed", "replaced"] = Field(description="Of the exact count")
    percent: int
    error: str
    exact: bool = Field(description="Until it is true, the effects are an estimate from a sample.")
    difference: list[OptionChange]
    leave_index: Effect
    enter_index: Effect
    join_queue: Effect
    leave_queue: Effect
