"""Starting and refreshing crawls at the times that their schedules set."""

from django.db import transaction

from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl, Job, ScheduledAction
from crawladmin.crawls.schedule import next_time
from crawladmin.db import clock


def run_due_actions() -> None:
    """Runs each action that is due. However many times it was missed, it runs once."""
    now = clock.now()
    due = ScheduledAction.objects.filter(due_at__lte=now).order_by("due_at", "-action")
    for pk, crawl_id, due_at in due.values_list("pk", "crawl_id", "due_at"):
        with transaction.atomic():
            # The crawl is locked first, as a save of its settings does.
            crawl = Crawl.objects.select_for_update(no_key=True).filter(pk=crawl_id).first()
            # Another supervisor may have run it meanwhile.
            if crawl and (scheduled := ScheduledAction.objects.filter(pk=pk, due_at=due_at).first()):
                scheduled.due_at = next_time(crawl, scheduled.action, now)
                scheduled.kept_at, scheduled.skipped_because = now, _act(crawl, scheduled.action)
                scheduled.save()


def _act(crawl: Crawl, action: str) -> str:
    """Starts or refreshes the crawl. Returns why that was skipped, or "" if it was not."""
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
