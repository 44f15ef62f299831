from tests.support.web import Reply


def feed(*items):
    entries = "".join(f"<item><title>Item</title><link>{item}</link></item>" for item in items)
    body = f'<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>{entries}</channel></rss>'
    return Reply(body, content_type="application/rss+xml")


def sitemap(dates):
    entries = "".join(f"<url><lastmod>{date}</lastmod><loc>{url}</loc></url>" for url, date in dates.items())
    return Reply(f'<?xml version="1.0"?><urlset>{entries}</urlset>', content_type="application/xml")
