"""What one search may show."""

from collections.abc import Sequence
from dataclasses import dataclass

from crawladmin.search.corrections import UNCORRECTED, Corrected, corrections_in
from crawladmin.search.schema import key_of
from fetcher.rules.restrictions import Restriction


@dataclass(frozen=True, slots=True)
class Visibility:
    withheld: Restriction
    corrections: dict[int, dict[str, Corrected]]  # by crawl and URL

    @classmethod
    def of(cls, crawl_ids: Sequence[int], withheld: Restriction) -> Visibility:
        return cls(withheld, corrections_in(crawl_ids))

    def correction_of(self, crawl_id: int, url: str) -> Corrected:
        return self.corrections.get(crawl_id, {}).get(url, UNCORRECTED)

    def hidden_keys(self, crawl_id: int) -> list[int]:
        return [key_of(url) for url, each in self.corrections[crawl_id].items() if each.hidden]
