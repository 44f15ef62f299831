"""A change of settings between its preview and its saving."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from crawladmin.crawls.models import Crawl, Draft, Job
from crawladmin.crawls.settings.difference import difference_between
from crawladmin.crawls.settings.fields import ListField
from crawladmin.crawls.settings.options import OPTIONS, CrawlSettings
from crawladmin.crawls.settings.validation import InvalidSettings, validate
from crawladmin.tuning.preview import estimate, request_preview

LIFETIME = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Proposal:
    settings: CrawlSettings
    doubtful: list[str]  # the labels of options that the author should be told about


def begin_draft(
    crawl: Crawl, stored: CrawlSettings, proposed: CrawlSettings, author: str, came_from: str
) -> Draft:
    """Makes the estimate, and starts the exact preview."""
    Draft.objects.filter(created_at__lt=timezone.now() - LIFETIME).only("pk").delete()
    old = stored.as_dict()
    return Draft.objects.create(
        crawl=crawl,
        author=author,
        based_on=crawl.revision,
        came_from=came_from,
        summary=estimate(crawl, proposed),
        job_id=request_preview(crawl, proposed).pk,
        difference=difference_between(stored, proposed),
        changes={name: value for name, value in proposed.as_dict().items() if value != old[name]},
    )


def drafted_settings(draft: Draft, stored: CrawlSettings) -> CrawlSettings:
    return CrawlSettings.from_dict(stored.as_dict() | draft.changes)


def follow_job(draft: Draft) -> Job | None:
    """Returns the draft's preview job, or None if another replaced it. Copies a finished job's summary."""
    job = Job.objects.filter(pk=draft.job_id or 0).defer("arguments").first()
    if job and job.state == Job.State.DONE and not draft.summary["exact"]:
        draft.summary = job.result
        Draft.objects.filter(pk=draft.pk).update(summary=job.result)
    return job


def end_draft(draft: Draft) -> None:
    """Deletes the draft and stops its preview job."""
    Job.objects.filter(pk=draft.job_id or 0).delete()
    draft.delete()


def on_latest(draft: Draft, stored: CrawlSettings) -> Proposal:
    """Rebases the draft on what others have saved since: a three-way merge. A clash is `doubtful`."""
    base = CrawlSettings.from_dict(draft.crawl.revisions.get(number=draft.based_on).settings).as_dict()
    theirs, changes, replaced = stored.masked().as_dict(), dict(draft.changes), []
    for name, mine in draft.changes.items():
        if name not in OPTIONS or theirs[name] in (base[name], mine):
            continue
        if isinstance(OPTIONS[name], ListField):
            changes[name] = _merged(base[name], mine, theirs[name])
        else:
            replaced.append(str(OPTIONS[name].label))
    return Proposal(CrawlSettings.from_dict(stored.as_dict() | changes), replaced)


def restoring(old: dict[str, Any], stored: CrawlSettings, locked: tuple[str, ...]) -> Proposal:
    """Proposes a revision's settings. Options that are locked, or whose secret is gone, stay as now."""
    values, present = CrawlSettings.from_dict(old).as_dict(), stored.masked().as_dict()
    kept = {name for name in locked if values[name] != present[name]}
    try:
        settings = validate(values | {name: present[name] for name in kept}, stored)
    except InvalidSettings as invalid:
        kept |= {problem.option for problem in invalid.problems}
        settings = validate(values | {name: present[name] for name in kept}, stored)
    return Proposal(settings, [str(field.label) for name, field in OPTIONS.items() if name in kept])


def _merged(base: str, mine: str, theirs: str) -> str:
    base_lines, their_lines = set(base.split("\n")), theirs.split("\n")
    removed, known = base_lines - set(mine.split("\n")), base_lines.union(their_lines)
    added = [line for line in mine.split("\n") if line and line not in known]
    return "\n".join([line for line in their_lines if line not in removed] + added).strip("\n")
