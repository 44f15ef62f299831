import random

from fetcher.rules import folding
from fetcher.rules.folding import fold


def test_a_long_text_with_few_accents_folds_as_its_characters_do_alone():
    chance = random.Random(1)
    rare = [chr(code) for code in range(0x80, 0x2C00) if not folding._COMPOSING.match(chr(code))]
    for start in range(0, len(rare), 8):
        words = [f"A{character}b{chance.choice(rare)}" for character in rare[start : start + 8]]
        padding = "Plain Words " * 30
        assert fold(padding + " ".join(words)) == padding.lower() + " ".join(map(fold, words))
