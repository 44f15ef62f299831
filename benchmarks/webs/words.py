"""Made-up words with the frequencies of real ones."""

import random
from functools import cache

import numpy as np

_VOCABULARY = 200_000
_DRAWN_AT_ONCE = 500_000
_COMMONEST = (
    "the of and to a in is that for it as with was on be by at this are from or an not have which but "
    "can all their has more one will also its when other they been new each some into than may these"
)
_ONSETS = "b c d f g h l m n p r s t v w br ch cl gr pl pr sh st th tr"
_RHYMES = "a e i o u a e i o an ar en er in on or al el it us ou ea"


@cache
def vocabulary() -> list[str]:
    """Commonest first, and the rarer the longer."""
    rng = random.Random(0)
    syllables = [onset + rhyme for onset in _ONSETS.split() for rhyme in _RHYMES.split()]
    words = dict.fromkeys(_COMMONEST.split())
    while len(words) < _VOCABULARY:
        words["".join(rng.choices(syllables, k=2 if len(words) < 8000 else rng.choice((3, 3, 4))))] = None
    return list(words)


class Words:
    """An endless seeded stream that follows Zipf's law."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._words = np.array(vocabulary(), dtype=object)
        self._weights = np.cumsum(1 / np.arange(1, _VOCABULARY + 1))
        self._drawn: list[str] = []

    def take(self, count: int) -> str:
        if len(self._drawn) < count:
            ranks = np.searchsorted(self._weights, self._rng.random(_DRAWN_AT_ONCE) * self._weights[-1])
            self._drawn = self._words[ranks].tolist()
        taken = self._drawn[-count:]
        del self._drawn[-count:]
        return " ".join(taken)
