"""Made-up sites that tests in several folders crawl."""

from tests.support.web import html, prose, redirect

HOSTS = [f"h{number}.test" for number in range(4)]
QUOTA = 15
MORE = {"moved": "redirect", "target": "indexed", "copy": "duplicate"}


def tangled_web(web, pages):
    """Gives each URL's outcome after an undisturbed crawl, those under the quota aside."""
    expected = {}
    for host, next_host in zip(HOSTS, [*HOSTS[1:], HOSTS[0]], strict=True):
        for number in range(pages):
            children = [f"/{child}" for child in (2 * number + 1, 2 * number + 2) if child < pages]
            links = [
                *children,
                f"http://{next_host}/{number}",
                "/moved",
                "/copy",
                f"http://news.test/{number}",
            ]
            expected[web.page(f"http://{host}/{number}", "everywhere", links, delay=0.01)] = "indexed"
            web.page(f"http://news.test/{number}")
        web[f"http://{host}/moved"] = redirect(web.page(f"http://{host}/target", "everywhere"), 302)
        web[f"http://{host}/copy"] = web.routes[f"http://{host}/1"]
        expected |= {f"http://{host}/{path}": outcome for path, outcome in MORE.items()}
    return expected


def mirrored(web, *roots, pages=120):
    for number in range(pages):
        page = html(
            prose(number), [f"/{2 * number + 1}", f"/{2 * number + 2}"] if number < pages // 2 - 1 else []
        )
        page = page.replace("</ul>", '<a href="http://a-mirror.test/0">mirror</a></ul>')
        web.routes.update({f"{root}/{number}": page for root in roots})
    return {f"{roots[0]}/{number}" for number in range(pages - 1)}
