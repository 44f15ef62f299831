"""A crawl's revisions, the progress of applying the latest, and purging refused pages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crawladmin.crawls.models import Crawl, Revision, Tally
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings
from crawladmin.reports.live.lists import Paged, number_in, paged
from crawladmin.tuning.drafts import restoring
from crawladmin.tuning.purge import REFUSED, order_purge
from crawladmin.web.shared.roles import Role, locked_options, requires
from crawladmin.web.shared.shortcuts import is_htmx, local_path, query_value, refusal_shown, revision_or_404
from crawladmin.web.tuning.preview import propose

_REVISIONS_SHOWN = 20


@requires(Role.VIEWER)
def index(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    context = {
        "crawl": crawl,
        "paged": list_revisions(crawl, query_value(request, "after"), _REVISIONS_SHOWN),
        "back": local_path(query_value(request, "back")),
    }
    return render(request, "tuning/history.html", context | apply_job_context(crawl))


@requires(Role.VIEWER)
def applying(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    return render(request, "tuning/applying.html", {"crawl": crawl} | apply_job_context(crawl))


def list_revisions(crawl: Crawl, after: str, size: int) -> Paged[Revision]:
    """Returns a page of revisions, the latest first."""
    earlier = crawl.revisions.filter(number__lt=number_in(after) or crawl.revision + 1)
    return paged(
        list(earlier.defer("settings").order_by("-number")[: size + 1]), lambda row: row.number, size
    )


def apply_job_context(crawl: Crawl) -> dict[str, object]:
    return {"applying": crawl.jobs.filter(kind="apply").first(), "tally": Tally.of(crawl.pk)}


@requires(Role.OPERATOR)
@require_POST
def restore(request: HttpRequest, crawl: Crawl, number: int) -> HttpResponse:
    revision, stored = revision_or_404(crawl, number), settings_of(crawl)
    try:
        proposal = restoring(revision.settings, stored, locked_options(request.user))
    except InvalidSettings as invalid:
        messages.error(request, f"Revision {number} cannot be restored: {invalid.problems[0]}")
        return redirect("history", crawl.pk)
    if proposal.doubtful:
        messages.warning(
            request,
            f"Left as they are now: {', '.join(proposal.doubtful)}. Their old values need an administrator, "
            "or a secret or file that is no longer there.",
        )
    return propose(request, crawl, stored, proposal.settings)


@requires(Role.OPERATOR)
def purge(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    job = crawl.jobs.filter(kind="purge").first()
    if request.method == "POST":
        with refusal_shown(request):
            order_purge(crawl)
        return redirect("purge", crawl.pk)
    tally = Tally.of(crawl.pk)
    context = {
        "crawl": crawl,
        "job": job,
        "refused": [(outcome.value, tally[outcome]) for outcome in REFUSED if tally.get(outcome)],
    }
    return render(request, "tuning/purging.html" if is_htmx(request) else "tuning/purge.html", context)
