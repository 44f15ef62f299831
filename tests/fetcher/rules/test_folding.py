import random

from fetcher.rules.folding import fold


def test_a_long_text_with_few_accents_folds_as_its_characters_do_alone():
    chance = random.Random(1)
    # Latin letters, accents, punctuation and symbols, which take the quick way.
    blocks = (0x80, 0x370), (0x1E00, 0x1F00), (0x2000, 0x20D0), (0x2190, 0x2400), (0x2500, 0x2C00)
    rare = [chr(code) for block in blocks for code in range(*block)]
    for start in range(0, len(rare), 8):
        words = [f"A{character}b{chance.choice(rare)}" for character in rare[start : start + 8]]
        padding = "Plain Words " * 30
        assert fold(padding + " ".join(words)) == padding.lower() + " ".join(map(fold, words))
