import pytest
from django.urls import reverse

from crawladmin.crawls.models import Crawl, Queue, Url
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.web.roles import Role


def routes(crawl):
    """Each address, with the least role to read it and to post to it."""
    read = ("dashboard", "urls", "export", "hosts", "host", "queues", "findings")
    tuning = ("crawl-preview-change", "fetch-now", "purge", "review-ticked", "retry-failures")
    of_a_draft = ("preview", "save-draft", "preview-again", "discard-draft", "restore-revision")
    return {
        "/": (0, 0),
        "/password/": (0, 0),
        "/crawls/new/": (1, 1),
        "/settings/": (2, 2),
        "/users/auth/user/": (2, 2),
        "/users/auth/user/add/": (2, 2),
        **{reverse(name, args=[crawl.pk]): (0, 0) for name in read},
        reverse("url", args=[crawl.pk, Url.objects.first().pk]): (0, 0),
        reverse("queue", args=[crawl.pk, Queue.objects.first().pk]): (0, 0),
        **{reverse(name, args=[crawl.pk]): (0, 0) for name in ("explain", "history", "applying", "review")},
        **{reverse(name, args=[crawl.pk]): (1, 1) for name in tuning},
        **{reverse(name, args=[crawl.pk, 999]): (1, 1) for name in of_a_draft},
        reverse("options", args=[crawl.pk]): (0, 1),
        **{reverse(name, args=[crawl.pk]): (1, 1) for name in ("act", "fix", "clone", "delete")},
    }


@pytest.mark.parametrize("role", Role)
def test_each_screen_admits_its_roles_and_no_others(crawler, log_in, role):
    client = log_in(role)
    for path, (to_read, to_post) in routes(crawler.create("a.test")).items():
        assert (client.get(path).status_code == 403) == (role < to_read), path
        assert (client.post(path).status_code == 403) == (role < to_post), path


def test_every_screen_needs_a_login(crawler, client):
    for path in routes(crawler.create("a.test")):
        assert client.get(path).url == client.post(path).url == f"/login/?next={path}"


def test_an_operator_sets_no_administrator_option_by_form_fix_or_clone(crawler, log_in):
    crawl, client = crawler.create("a.test"), log_in(Role.OPERATOR)
    root, form = f"/crawls/{crawl.pk}", {"seeds": "b.test", "file_types": "html", "based_on": 1}
    assert client.post(f"{root}/options/", form | {"proxy": ""}).status_code == 403
    assert (
        client.post("/crawls/new/", form | {"name": "x", "private_networks": "127.0.0.1"}).status_code == 403
    )
    assert client.post(f"{root}/fix/", {"option": "private_networks", "line": "127.0.0.1"}).status_code == 403
    client.post(f"{root}/options/", form)
    client.post(f"{root}/clone/", {"name": "copy"})
    saved, copy = (settings_of(Crawl.objects.get(name=name)) for name in ("test", "copy"))
    assert (saved.seeds, saved.proxy) == ("b.test", crawler.web.proxy)
    assert (copy.seeds, copy.proxy) == ("b.test", "")
