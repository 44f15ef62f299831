"""What a site answers on a bad day."""

import itertools
import random
import string
from urllib.parse import quote

from tests.support.web import HANG_UP, Reply, html, prose, redirect

_serial = itertools.count(100_000)
_NOTICE = "Site en maintenance. Nous serons de retour très bientôt."


def _redirect_to(path, page, *, status=302, way_back=False, **headers):
    def answer(request):
        if request.path.startswith(path):
            return page
        return redirect(f"{path}?next={quote(request.path)}" if way_back else path, status, **headers)

    return answer


def _challenge(request):
    text = (
        f"正在检查您是否是真人。 {request.path} Ray ID: 8f3a{next(_serial):x}c1 12:{next(_serial) % 50 + 10}"
    )
    return html(text, title="请稍候")


def _themed(request):
    """Longer than most pages, since its menus are plain text."""
    stamp = f"Ray ID: 8f3a{next(_serial):x}c1"
    return html(f"{prose('menus', 600)}</p><p>{_NOTICE}</p><p>{stamp}", title="Wartung")


def _reference(request):
    letters = "".join(random.Random(next(_serial)).choices(string.ascii_letters, k=22))
    return html(f"Usługa jest niedostępna. Podaj ten kod pomocy technicznej: {letters}")


def _log_in_by_path(request):
    is_form = request.path.startswith("/login/")
    return html("Inicie sesión") if is_form else redirect(f"/login{request.path}", 302)


OUTAGES = {
    "502": lambda request: Reply("Bad Gateway", 502),
    "503": lambda request: Reply("", 503),
    "reset": lambda request: HANG_UP,
    "mixed errors": lambda request: [HANG_UP, Reply("", 500), Reply("", 504)][next(_serial) % 3],
    "403": lambda request: Reply("Zugriff verweigert", 403),
    "404": lambda request: Reply("", 404),
    "notice": lambda request: html(_NOTICE, links=["/status"], title="Maintenance"),
    "long notice": lambda request: html(prose("sorry", 700), title="Технические работы"),
    "challenge": _challenge,
    "themed": _themed,
    "reference": _reference,
    "default server": lambda request: html("It works!") if request.path == "/" else Reply("", 404),
    "login by path": _log_in_by_path,
    "empty": lambda request: Reply(""),
    "json": lambda request: Reply('{"fehler": "wartung"}', content_type="application/json"),
    "redirect": _redirect_to("/maintenance", html(_NOTICE, links=["/status"])),
    "permanent redirect": _redirect_to("/maintenance", html(_NOTICE), status=301),
    "login": _redirect_to(
        "/login/", html("Inicie sesión", links=["/status"]), way_back=True, **{"Set-Cookie": "s=0; Path=/"}
    ),
    "status site": lambda request: redirect("http://status.example/incident", 302),
    "loop": lambda request: redirect(request.path, 302),
}


def break_site(web, host, kind, *, when=lambda: True, spares=("/robots.txt",)):
    """From now on the host answers so while `when()` is true. The pages of its notices outlast the outage."""
    answer = OUTAGES.get(kind, kind)
    for path in ("/maintenance", "/status", "/login/"):
        web.page(f"http://{host}{path}")
    web.page("http://status.example/incident")
    web.overrides[host] = lambda request: answer(request) if request.path not in spares and when() else None


def for_seconds(crawler, seconds, after_requests, host):
    """A `when` for an outage that begins with the request after so many, by the crawler's clock."""
    began = []

    def when():
        if not began and len(crawler.web.requested(host)) > after_requests:
            began.append(crawler.time())
        return bool(began) and crawler.time() < began[0] + seconds

    return when
