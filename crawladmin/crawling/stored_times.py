"""Every column that holds a time, and how it is corrected once the clock has been set back.

A column's entry is PAST, DEADLINE, or an expression for the longest that it may lie ahead. What a site or a
quota asks for has such an expression, so it begins afresh at worst and is never cut short.
"""

from functools import reduce
from operator import or_
from typing import Any

from django.apps import apps
from django.db.models import Case, DateTimeField, F, Model, Q, QuerySet, Value, When
from django.db.models.functions import Greatest, Least
from django.utils import timezone

from crawladmin.db import clock
from crawladmin.frontier.quotas import LATEST_END

PAST = Value(0.0)  # it has happened, so a time in the future becomes the present
DEADLINE = object()  # the crawler set it for itself, and it moves back with the clock

SHARED: dict[str, dict[str, Any]] = {
    "crawls.Host": {
        "answered_at": PAST,
        "next_at": Greatest("pause", "crawl_delay"),
        "asked_until": Least(F("pause"), F("asked_until") - F("answered_at")),
    },
    "crawls.Supervisor": {"started_at": PAST, "seen_at": PAST},
    "crawls.Notification": {"created_at": PAST, "due_at": DEADLINE},
    "crawls.WorkerWarning": {"at": PAST},
    "axes.AccessAttempt": {"attempt_time": PAST},
}
# In this order, so that fetching goes on before the large tables are read.
OF_A_CRAWL: dict[str, dict[str, Any]] = {
    "crawls.QuotaUse": {"ended_at": Case(When(shift=None, then=PAST), default=Value(float(LATEST_END)))},
    "crawls.Origin": {
        "robots_read_at": PAST,
        "robots_expires_at": F("robots_expires_at") - F("robots_read_at"),
        "trouble_since": PAST,
        "retry_at": DEADLINE,
    },
    "crawls.Queue": {"due_at": DEADLINE},
    "crawls.Crawl": {"state_changed_at": PAST, "waiting_since": PAST},
    "crawls.ScheduledAction": {"kept_at": PAST},
    "crawls.Freshness": {"refreshed_at": PAST, "placed_at": PAST},
    "crawls.RemovalHold": {"began_at": PAST, "review_at": DEADLINE},
    "crawls.HeldRemoval": {"recheck_at": DEADLINE},
    "crawls.Report": {"begun_at": PAST, "ended_at": PAST},
    "crawls.Url": {"fetched_at": PAST, "due_at": PAST},
    "crawls.RevisitSchedule": {
        "checked_at": PAST,
        "next_at": Case(When(is_announced=True, then=PAST), default=F("next_at") - F("checked_at")),
    },
    "crawls.Change": {"at": PAST},
    "crawls.Visit": {"at": PAST},
}


class TimeCorrection:
    """Corrects one table after a jump back. It leaves the times that the clock has caught up with."""

    def __init__(self, label: str, jump: clock.Jump) -> None:
        self._model: type[Model] = apps.get_model(label)
        self._jump = jump
        self._columns = (SHARED | OF_A_CRAWL)[label]

    def wrong_rows(self) -> QuerySet[Any]:
        is_wrong = (self._rule(column)[0] for column in self._columns)
        return self._model._default_manager.filter(reduce(or_, is_wrong))

    def apply(self, **which: Any) -> None:
        rules = {column: self._rule(column) for column in self._columns}
        values = {name: Case(When(wrong, then=value), default=name) for name, (wrong, value) in rules.items()}
        self.wrong_rows().filter(**which).update(**values)

    def _rule(self, column: str) -> tuple[Q, Any]:
        """Returns the condition under which the column is wrong, and its corrected value."""
        entry, later = self._columns[column], f"{column}__gt"
        if isinstance(self._model._meta.get_field(column), DateTimeField):
            return Q((later, timezone.now())), Value(timezone.now())
        # The margin spares what other processes store meanwhile.
        now, after = clock.now() + clock.TOLERANCE_SECONDS, self._jump.after
        if entry is DEADLINE:
            return Q((later, now)), Greatest(F(column) + self._jump.seconds, after)
        return Q((later, now), (later, entry + now)), entry + after
