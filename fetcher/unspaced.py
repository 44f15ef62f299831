"""The scripts that are written without spaces between words, as ranges for a regular expression's class.

Search indexes and fingerprints on disk depend on these values.
"""

HAN_AND_KANA = "\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = f"{HAN_AND_KANA}\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # and Thai, Lao, Burmese and Khmer
HANGUL = "\uac00-\ud7a3"  # Korean has spaces, but its particles join the word before them
# Fingerprints hash arrays of UTF-16 units, where one comparison must do: each unit from here on is a word.
FIRST_CJK = "\u2e80"
