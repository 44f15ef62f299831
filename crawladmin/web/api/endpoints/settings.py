from typing import Any

from django.http import HttpRequest
from ninja import Router

from crawladmin.crawls import models
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.reports.live.lists import PAGE_SIZE
from crawladmin.reports.live.seed_advice import check_seeds, current_advice
from crawladmin.tuning.drafts import restoring
from crawladmin.tuning.revisions import save_settings
from crawladmin.web.api.changes import patched, replaced
from crawladmin.web.api.schemas.settings import (
    Guard,
    Patch,
    Replacement,
    Restored,
    Revised,
    Revisions,
    Saved,
    shown,
)
from crawladmin.web.shared.roles import Role, check_options, locked_options, requires
from crawladmin.web.shared.shortcuts import crawl_or_404, revision_or_404
from crawladmin.web.tuning import history

router = Router(tags=["Settings"])
_UNGUARDED = Guard(revision=None)


@router.get("/crawls/{int:crawl_id}/settings", response=Revised)
@requires(Role.VIEWER)
def read_settings(request: HttpRequest, crawl_id: int) -> Any:
    """Secrets are masked. A mask that is sent back stands for the stored secret."""
    crawl = crawl_or_404(crawl_id)
    return {"revision": crawl.revision, "settings": shown(settings_of(crawl))}


@router.put("/crawls/{int:crawl_id}/settings", response=Saved)
@requires(Role.OPERATOR)
def replace_settings(request: HttpRequest, crawl_id: int, body: Replacement) -> Any:
    """Options that are left out go back to their defaults."""
    crawl = crawl_or_404(crawl_id)
    return save(request, crawl, replaced(request, body.settings, settings_of(crawl)), body.revision)


@router.patch("/crawls/{int:crawl_id}/settings", response=Saved)
@requires(Role.OPERATOR)
def patch_settings(request: HttpRequest, crawl_id: int, body: Patch) -> Any:
    """Options that are left out stay as they are, and null gives one its default."""
    crawl = crawl_or_404(crawl_id)
    return save(request, crawl, patched(request, body, settings_of(crawl)), body.revision)


@router.get("/crawls/{int:crawl_id}/revisions", response=Revisions)
@requires(Role.VIEWER)
def list_revisions(request: HttpRequest, crawl_id: int, after: str = "") -> Any:
    """The latest first."""
    return history.list_revisions(crawl_or_404(crawl_id), after, PAGE_SIZE)


@router.get("/crawls/{int:crawl_id}/revisions/{int:number}", response=Revised)
@requires(Role.VIEWER)
def read_revision(request: HttpRequest, crawl_id: int, number: int) -> Any:
    settings = CrawlSettings.from_dict(revision_or_404(crawl_or_404(crawl_id), number).settings)
    return {"revision": number, "settings": shown(settings)}


@router.post("/crawls/{int:crawl_id}/revisions/{int:number}/restore", response=Restored)
@requires(Role.OPERATOR)
def restore_revision(request: HttpRequest, crawl_id: int, number: int, body: Guard = _UNGUARDED) -> Any:
    """Saves its settings as a new revision."""
    crawl = crawl_or_404(crawl_id)
    stored = settings_of(crawl)
    proposal = restoring(revision_or_404(crawl, number).settings, stored, locked_options(request.user))
    check_options(request.user, proposal.settings, stored)
    return save(request, crawl, proposal.settings, body.revision) | {"left_as_they_are": proposal.doubtful}


def save(
    request: HttpRequest, crawl: models.Crawl, settings: CrawlSettings, based_on: int | None
) -> dict[str, Any]:
    """With no revision named, it still never undoes a save made while this call was at work."""
    is_changed = save_settings(crawl, settings, request.user.get_username(), based_on or crawl.revision)
    check_seeds(crawl)
    return {"revision": crawl.revision, "changed": is_changed, "advice": current_advice(crawl)}
