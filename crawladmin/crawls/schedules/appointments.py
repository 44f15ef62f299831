"""Starting and refreshing crawls at the times that their schedules set."""

from django.db import transaction

from crawladmin.crawls import clock, control, sql
from crawladmin.crawls.freshness.refresh import refresh_now
from crawladmin.crawls.models import Appointment, Crawl, Job
from crawladmin.crawls.schedules.booking import next_time


def keep_due() -> None:
    """However many times were missed while nothing ran, they are made up for once."""
    now = clock.now()
    due = "SELECT id, due_at FROM crawls_appointment WHERE due_at <= %s ORDER BY due_at, action DESC"
    for pk, due_at in sql.rows(due, now):
        with transaction.atomic():
            # The crawl is locked first, as a save of its settings does.
            crawl = Crawl.objects.select_for_update(no_key=True, of=["self"]).filter(appointments=pk).first()
            # Another supervisor may have kept it meanwhile.
            if crawl and (appointment := Appointment.objects.filter(pk=pk, due_at=due_at).first()):
                appointment.due_at = next_time(crawl, appointment.action, now)
                appointment.kept_at, appointment.skipped_because = now, _act(crawl, appointment.action)
                appointment.save()


def _act(crawl: Crawl, action: str) -> str:
    """Gives why nothing was done, if nothing was."""
    if crawl.state == Crawl.State.DELETING:
        return "It is being deleted."
    if crawl.jobs.filter(kind="import", state=Job.State.OPEN).exists():
        return "An import was going on."
    if action == "refresh" and crawl.state in (Crawl.State.PAUSED, Crawl.State.STOPPED):
        return f"It was {crawl.state}."
    try:
        (refresh_now if action == "refresh" else control.start)(crawl)
    except control.Refused as refusal:
        return str(refusal)
    return ""
