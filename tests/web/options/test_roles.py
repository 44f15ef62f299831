from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.web.shared.roles import Role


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
