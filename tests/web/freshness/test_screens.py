from django.urls import reverse

from crawladmin.crawls.models import RemovalHold
from crawladmin.reports.live.freshness import list_layer
from crawladmin.web.shared.roles import Role

HOME = "http://site.test/"


def test_an_operator_switches_freshness_on_and_sees_layers_and_differences(crawler, web, keeper, log_in):
    pages = web.site("http://site.test", 60)
    crawler.crawl_from(HOME)
    client, pk = log_in(Role.OPERATOR), crawler.crawl.pk
    client.post(reverse("freshness", args=[pk]), {"stay_fresh": "on"})
    keeper.after(0)
    overview = client.get(reverse("freshness", args=[pk])).context["overview"]
    assert [row.size for row in overview.layers] == [0, 5, 56, 0, 0] and overview.percent_fresh > 99
    first = client.get(reverse("layer", args=[pk, "base"])).context["paged"]
    assert len({schedule.pk for schedule in first.rows + list_layer(pk, "base", first.after).rows}) == 56
    assert "gain most from a daily visit" in client.get(reverse("url", args=[pk, crawler.row(HOME).pk])).text

    web.page(pages[1], "&lt;script&gt;")
    client.post(reverse("act", args=[pk]), {"do": "refresh"})
    crawler.run()
    assert pages[1] in client.get(reverse("changes", args=[pk]), {"kind": "changed"}).text
    assert pages[1] not in client.get(reverse("changes", args=[pk]), {"kind": "gone"}).text
    difference = client.get(reverse("difference", args=[pk, crawler.row(pages[1]).pk])).text
    assert "<ins>&lt;script&gt;" in difference and "<del>" in difference


def test_held_removals_are_announced_and_only_an_operator_acts_on_them(crawler, web, keeper, log_in):
    pages = web.site("http://site.test", 20)
    crawler.crawl_from(HOME)
    routes, web.routes = web.routes, {url: web.routes[url] for url in (HOME, *pages[10:])}
    keeper.refresh()
    client, pk = log_in(Role.VIEWER), crawler.crawl.pk
    address = reverse("hold", args=[pk, RemovalHold.objects.get().pk])
    assert address in client.get(reverse("dashboard", args=[pk])).text
    assert pages[1] in client.get(address).text
    assert client.post(address, {"do": "remove"}).status_code == 403
    web.routes = routes
    log_in(Role.OPERATOR).post(address, {"do": "recheck"})
    assert crawler.run() == dict.fromkeys(pages, "indexed") and not RemovalHold.objects.exists()
