"""The history and cookies of a chain of redirects. Each hop is queued like any URL, and carries this."""

import json
import zlib
from dataclasses import asdict, dataclass, field

from fetcher.download import Response
from fetcher.download.cookies import StoredCookie, carry_cookies, cookie_header
from fetcher.reasons import Code, Reason
from fetcher.stored import from_stored

MAX_HOPS = 10


@dataclass(frozen=True, slots=True)
class RedirectChain:
    # For each request so far, a checksum of its URL and one of its cookies.
    requests: list[list[int]] = field(default_factory=list)
    cookies: list[StoredCookie] = field(default_factory=list)
    restriction: int = 0  # of the answers that set those cookies

    @classmethod
    def load(cls, stored: str) -> RedirectChain:
        values = json.loads(stored or "{}")
        if isinstance(values, list):  # as stored before the fields had names
            values = dict(zip(("requests", "cookies", "restriction"), values, strict=False))
        return from_stored(cls, values)

    def dump(self) -> str:
        return json.dumps(asdict(self))

    def after(self, url: str, response: Response, restriction: int = 0) -> RedirectChain:
        cookies = carry_cookies(self.cookies, url, response)
        restriction = self.restriction | (restriction if cookies != self.cookies else 0)
        return RedirectChain([*self.requests, self._request(url)], cookies, restriction)

    def restriction_for(self, url: str) -> int:
        """A cookie that a private answer set is a credential too."""
        return self.restriction if self.restriction and self.cookie_header(url) else 0

    def cookie_header(self, url: str) -> str:
        return cookie_header(self.cookies, url)

    def has_been_to(self, url: str) -> bool:
        return any(checksum == self._request(url)[0] for checksum, _ in self.requests)

    def dead_end(self, target: str) -> Reason | None:
        """Why the chain must not go on to the target. Coming back with a new cookie is no loop."""
        if self._request(target) in self.requests:
            return Code.REDIRECT_LOOP()
        if len(self.requests) > MAX_HOPS:
            return Code.MAX_REDIRECTS(MAX_HOPS)
        return None

    def _request(self, url: str) -> list[int]:
        return [zlib.crc32(text.encode(errors="replace")) for text in (url, self.cookie_header(url))]
