"""Text as the terms that search compares."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc
import Stemmer  # type: ignore[import-not-found]

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
VERSIONS = f"{Stemmer.version()} {opencc.__version__} {unicodedata.unidata_version}"
"""What the terms of a text depend on, besides this code."""

_RUN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")
_ACCENT = re.compile("[\u0300-\u036f\u00ad]")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_LONGEST_REMEMBERED = 40


def terms(text: str) -> list[str]:
    """Stemmed English words, and Chinese single characters and pairs, in the Simplified script."""
    return spaced_terms(text).split()


def spaced_terms(text: str) -> str:
    """The terms as one string, which is how the index takes them."""
    return " ".join(map(_known_words.__getitem__, text.split()))


class _KnownWords(dict[str, str]):
    """Most words have been seen before, so indexing costs one dictionary look-up for each."""

    def __missing__(self, word: str) -> str:
        found = _terms_of(word)
        if len(word) <= _LONGEST_REMEMBERED:
            if len(self) > 200_000:
                self.clear()
            self[word] = found
        return found


_known_words = _KnownWords()


def _terms_of(word: str) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", word)).casefold()
    found: list[str] = []
    for chinese, other in _RUN.findall(_POSSESSIVE.sub("", plain)):
        if chinese:
            characters = list(map(simplified, chinese))
            found += characters
            found += map(str.__add__, characters, characters[1:], strict=False)
        else:
            found.append(_stem(other))
    return " ".join(found)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer may not be shared between threads, and making one is cheap.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


@cache
def simplified(character: str) -> str:
    """One character at a time, so that a word folds the same way whatever stands beside it."""
    for region in ("tw2s", "hk2s"):
        character = _converter(region).convert(character)
    return character


@cache
def _converter(region: str) -> opencc.OpenCC:
    return opencc.OpenCC(region)
