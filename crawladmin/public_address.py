"""The https address at which a reverse proxy offers the web UI."""

from urllib.parse import urlsplit

import can_ada


def origin_of(typed: str) -> str:
    """Spelled as a browser's Origin header spells it. Empty if nothing was typed."""
    if not (typed := typed.strip()):
        return ""
    address = typed if "://" in typed else f"https://{typed}"
    url = can_ada.parse(address) if can_ada.can_parse(address) else None
    if url is None or url.protocol != "https:" or url.pathname != "/" or url.search or url.username:
        raise SystemExit(
            "CRAWLADMIN_PUBLIC_URL must be an https address with no path, such as https://crawl.example.org."
        )
    return url.origin


def host_of(origin: str) -> str:
    """As ALLOWED_HOSTS spells it."""
    host = urlsplit(origin).hostname or ""
    return f"[{host}]" if ":" in host else host
