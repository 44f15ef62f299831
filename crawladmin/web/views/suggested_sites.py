"""Add a site: the visitors' form, and the operators' list of what they sent."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crawladmin.crawls.models import Crawl, Installation, Submission
from crawladmin.crawls.settings.validation import InvalidSettings
from crawladmin.exchange import submissions
from crawladmin.reports.live.lists import number_in, paged
from crawladmin.tuning.revisions import StaleRevision
from crawladmin.web.roles import Role, requires
from crawladmin.web.search.visitors import RateLimit, visitor_of
from crawladmin.web.views.common import SAVED_MEANWHILE, back, crawl_or_404, typed
from crawladmin.wording import counted
from fetcher import urls

PER_HOUR = 10
_RATE_LIMIT = RateLimit(seconds=3600)
_ROWS = 20


class _SuggestionForm(forms.Form):
    url = forms.CharField(
        label="Address of the site",
        max_length=urls.MAX_URL_LENGTH,
        widget=forms.TextInput(
            {"placeholder": "www.example.org", "inputmode": "url", "autocapitalize": "off"}
        ),
    )
    note = forms.CharField(
        label="What is it about? (optional)", max_length=submissions.MAX_NOTE_LENGTH, required=False
    )

    def clean_url(self) -> str:
        try:
            return urls.from_typed(self.cleaned_data["url"])
        except ValueError:
            raise forms.ValidationError("Give one web address, with no user name or password.") from None


@login_not_required
def add(request: HttpRequest) -> HttpResponse:
    if not Installation.get().takes_suggestions:
        raise Http404("This installation takes no suggestions.")
    form, status = _SuggestionForm(request.POST or None), 200
    if form.is_valid():
        if _RATE_LIMIT.seconds_to_wait(visitor_of(request), PER_HOUR):
            form.add_error(None, "You have sent many suggestions. Please try again in an hour.")
            status = 429
        elif not submissions.suggest(**form.cleaned_data):
            form.add_error(None, "Too many suggestions are waiting to be reviewed. Please try another day.")
            status = 503
        else:
            messages.success(request, "Thank you. The site will be looked at before it is crawled.")
            return redirect("add-a-site")
    return render(request, "suggested_sites/add.html", {"form": form}, status=status)


@requires(Role.OPERATOR)
def review(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    waiting = Submission.objects.filter(pk__gt=number_in(typed(request, "after"))).order_by("pk")
    listing = paged(list(waiting[: _ROWS + 1]), lambda submission: submission.pk, _ROWS)
    context = {
        "crawl": crawl,
        "crawls": Crawl.visible().only("name").order_by("name"),
        "listing": listing,
        "prospects": submissions.prospects(crawl, listing.rows),
        "total": Submission.objects.count(),
        "is_open": Installation.get().takes_suggestions,
    }
    return render(request, "suggested_sites/review.html", context)


@requires(Role.OPERATOR)
@require_POST
def decide(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    chosen = Submission.objects.filter(pk__in=map(number_in, request.POST.getlist("chosen")[:_ROWS]))
    if "dismiss-all" in request.POST:
        chosen = Submission.objects.all()
    if not chosen.exists():
        messages.warning(request, "Tick at least one site.")
    elif "accept" in request.POST:
        _accept(request, crawl, list(chosen.order_by("pk")))
    else:
        messages.success(request, f"Dismissed {counted(chosen.delete()[0], 'suggestion')}.")
    return back(request, crawl)


def _accept(request: HttpRequest, crawl: Crawl, suggestions: list[Submission]) -> None:
    try:
        submissions.accept(crawl, suggestions, request.user.get_username())
        messages.success(request, f"Added {counted(len(suggestions), 'site')} to the seeds of {crawl.name}.")
    except StaleRevision:
        messages.error(request, SAVED_MEANWHILE)
    except InvalidSettings as invalid:
        messages.error(request, invalid.problems[0].message)
