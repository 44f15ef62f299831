"""Every machine's workers, as the Workers screen and the metrics show them."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from crawladmin.crawls.models import Host, Shift, Supervisor
from crawladmin.db import clock

_NOTABLE_CLOCK_ERROR = 60


@dataclass(frozen=True, slots=True)
class Machine:
    supervisor: Supervisor
    silent_seconds: float
    shifts: int
    hosts: int

    @property
    def is_alive(self) -> bool:
        return self.silent_seconds < Supervisor.ALIVE_SECONDS

    @property
    def rate(self) -> float:
        return self.supervisor.rate if self.is_alive else 0.0

    @property
    def clock_error(self) -> float:
        """How far its clock is from the database's, or 0 if too little to show."""
        error = abs(self.supervisor.clock_ahead)
        return error if error > _NOTABLE_CLOCK_ERROR else 0.0


def machines() -> list[Machine]:
    """Returns every supervisor's figures, those that are running first."""
    now = clock.now()
    leased = dict(Host.objects.filter(shift__isnull=False).values_list("shift_id").annotate(Count("pk")))
    working = Shift.objects.filter(expires_at__gt=now, pid__isnull=False)
    shifts: Counter[int] = Counter()
    hosts: Counter[int] = Counter()
    for shift_id, supervisor_id in working.values_list("pk", "supervisor_id"):
        shifts[supervisor_id] += 1
        hosts[supervisor_id] += leased.get(shift_id, 0)
    found = [
        Machine(each, max(0.0, now - each.seen_at), shifts[each.pk], hosts[each.pk])
        for each in Supervisor.objects.order_by("machine", "pk")
    ]
    return sorted(found, key=lambda machine: not machine.is_alive)
