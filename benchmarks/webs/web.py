"""Which pages a generated web has, and how to tell that a crawl found them."""

import random
from dataclasses import dataclass, field

from benchmarks.harness.report import expect_exactly
from benchmarks.harness.servers import Server, address_of, free_port

COMMON_WORD = "zqeverywhere"  # on every page
ROBOTS_TXT = "User-agent: *\nDisallow: /account/\nDisallow: /assets/\n"
SECTIONS = ("news", "guides", "reference", "community", "research", "events", "products", "archive")
_CHILDREN = 8
_SAMPLE = 100
_CONSONANTS = str.maketrans("0123456789", "bcdfghjkmn")


@dataclass(frozen=True, slots=True)
class Web:
    """Every page can be reached from its own host's home page, so a crawl may be split by host."""

    hosts: int
    pages_per_host: int
    broken_hosts: int = 0  # the last ones: they are seeds and are linked to, but serve nothing
    port: int = field(default_factory=free_port)

    @property
    def live_hosts(self) -> int:
        return self.hosts - self.broken_hosts

    @property
    def live_pages(self) -> int:
        return self.live_hosts * self.pages_per_host

    def addresses(self) -> list[str]:
        return [address_of(host) for host in range(self.hosts)]

    def url(self, host: int, page: int) -> str:
        return f"http://{address_of(host)}:{self.port}{path_of(page)}"

    def seeds(self) -> list[str]:
        return [self.url(host, 0) for host in range(self.hosts)]

    def urls(self) -> set[str]:
        return {self.url(*divmod(number, self.pages_per_host)) for number in range(self.live_pages)}

    def children(self, page: int) -> range:
        return range(page * _CHILDREN + 1, min((page + 1) * _CHILDREN + 1, self.pages_per_host))

    def own_word(self, host: int, page: int) -> str:
        """On this page and no other."""
        return f"zq{str(host * self.pages_per_host + page).translate(_CONSONANTS)}x"

    def sample_queries(self) -> dict[str, str]:
        numbers = random.Random(0).sample(range(self.live_pages), min(_SAMPLE, self.live_pages))
        places = [divmod(number, self.pages_per_host) for number in numbers]
        return {self.url(*place): self.own_word(*place) for place in places}

    def expect_fetched(self, server: Server, crawler: str) -> list[float]:
        """Returns when each page was served."""
        requests = server.requests()
        answered = (each.url if each.status == 200 else f"{each.url} ({each.status})" for each in requests)
        expect_exactly(f"Pages fetched by {crawler}", answered, self.urls())
        return [request.at for request in requests]


def path_of(page: int) -> str:
    return f"/{SECTIONS[page % len(SECTIONS)]}/article-{page}.html" if page else "/"
