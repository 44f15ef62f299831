"""Importing WARC files."""

import shutil
from pathlib import Path

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl, Job
from crawladmin.crawls.settings.fields import ListField, NameField, parse_networks
from crawladmin.db.scratch import scratch_folder
from crawladmin.exchange.archives import service
from crawladmin.exchange.archives.warc_file import UnreadableArchive
from crawladmin.tuning.revisions import stored_settings
from crawladmin.web.middleware import is_htmx
from crawladmin.web.roles import Role, requires, role_of
from crawladmin.web.views.common import crawl_or_404
from fetcher.rules.lines import written_lines


class _UploadForm(forms.Form):
    name = NameField(
        label="Crawl",
        widget=forms.TextInput({"list": "crawl-names", "autocomplete": "off", "autofocus": True}),
        help_text="A stored crawl takes the pages that its rules allow. A new name makes a crawl of "
        "every site in the archive.",
    )
    upload = forms.FileField(label="WARC file", required=False, help_text="Gzipped or not, up to 1 GB.")

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["upload"]) == bool(self.cleaned_data.get("paths")):
            has_paths = "paths" in self.fields
            self.add_error(
                "upload", "Choose a file or give paths, not both." if has_paths else "Choose a file."
            )


class _AdministratorForm(_UploadForm):
    """These reach into the server's own disk and network."""

    paths = forms.CharField(
        label="Or files on the server",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One path on each line. They may be of any size, and are left as they are.",
    )
    private_networks = ListField(
        parse_networks,
        max_lines=1000,
        label="Private networks",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Added to the crawl’s. An archive of localhost needs 127.0.0.0/8.",
    )


@requires(Role.OPERATOR)
def choose(request: HttpRequest) -> HttpResponse:
    kind = _AdministratorForm if role_of(request.user) is Role.ADMINISTRATOR else _UploadForm
    form = kind(request.POST, request.FILES) if request.method == "POST" else kind()
    if form.is_valid():
        try:
            return redirect("archive-import", _begin(form, request.user.get_username()).crawl_id)
        except UnreadableArchive as error:
            form.add_error("upload" if form.cleaned_data["upload"] else "paths", str(error))
        except control.Refused as refusal:
            form.add_error("name", str(refusal))
    names = Crawl.visible().order_by("name").values_list("name", flat=True)
    return render(request, "archives/choose.html", {"form": form, "names": names})


def _begin(form: _UploadForm, author: str) -> Job:
    values = form.cleaned_data
    networks = parse_networks(values.get("private_networks", ""))
    options = service.with_networks(stored_settings(values["name"]), networks)
    if not values["upload"]:
        paths = [Path(line.text.strip("\"'“”")) for line in written_lines(values["paths"])]
        return service.begin(values["name"], options, paths, author)
    with scratch_folder(settings.DATA_DIR) as folder:
        return service.begin(values["name"], options, [_saved(values["upload"], folder)], author, move=True)


def _saved(upload: UploadedFile, folder: Path) -> Path:
    path = folder / (upload.name or "upload")[-60:]
    with path.open("wb") as file:
        shutil.copyfileobj(upload, file)
    return path


@requires(Role.VIEWER)
def progress(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    if (job := crawl.jobs.filter(kind=service.JOB).first()) is None:
        raise Http404("Nothing has been imported into this crawl.")
    context = {
        "crawl": crawl,
        "job": job,
        "summary": service.summary(job) if job.state == Job.State.DONE else [],
    }
    return render(request, "archives/live.html" if is_htmx(request) else "archives/progress.html", context)
