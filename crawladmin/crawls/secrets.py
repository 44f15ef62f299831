"""The secrets in a crawl's settings, which no stored header may repeat."""

import base64
from functools import lru_cache
from urllib.parse import unquote

from crawladmin.crawls.settings.fields import PROXY_PASSWORD
from fetcher.responses.headers import Secrets
from fetcher.rules.access import SiteAccess


@lru_cache(maxsize=32)
def secrets_in(site_access: str, proxy: str) -> Secrets:
    sent = SiteAccess(site_access).all_headers()
    if found := PROXY_PASSWORD.search(proxy):
        login = base64.b64encode(unquote(f"{found[1]}:{found[2]}").encode()).decode()
        sent.append(("Proxy-Authorization", f"Basic {login}"))
    return Secrets().with_headers(sent)
