"""Carrying the subject of one question into the next, where a pronoun stands for it."""

import re

from teamgraph.research.language import is_chinese

_PRONOUN = re.compile(
    r"\b(?:it|its|they|them|their|he|him|his|she|her)\b"
    r"|\b(?:this|that|these|those|one)(?= *\?|$| (?:do|work|mean)\b)",
    re.I,
)
_EMPTY_IT = re.compile(r"\bit (?:takes?|costs?|means?|\w+) (?:to|that|when|if) \w", re.I)
# With a noun phrase before it, the pronoun is at home: "How do I open a file and read it?"
_OWN_SUBJECT = re.compile(r"\b(?:an?|the|my|our|your)\b.*\b(?:and|if|when|so|before|after|by|with|from)\b", re.I)
_SUBJECTS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?:what|how|when|where|why) (?:does|do|did) (?!(?:I|we|you)\b)(.+?) \w+",
        r"how (?:many|much) (?:\w+ of )?(.+?) (?:do|does|can|may|will) \w+ \w+(?: (?:a|per|each) \w+)?",
        r"(?:when|where|how) (?:is|are|was|were) (.+) (?:\w+ed|born|paid|built|held|made|due)",
        r"(?:what|who|where|when)(?:'s| is| are| was| were) (.+?)(?: used)?(?: for)?",
        r"(?:how|where|when) (?:do|can|should) (?:I|we|you) \w+(?: (?:up|for|out))?"
        r" (.+?)(?: (?:in|with|from|to|on) .+)?",
        r"who \w+(?:s|ed) (.+)",
    )
]
_LONGEST_SUBJECT = 6

_CHINESE_PRONOUN = re.compile(
    r"(?<![其吉])[它他她][们們]?(?!人)|^其(?![他它中实實])|^[这這那][个個些]?(?=[是有要能会會需])"
)
_CHINESE_SUBJECTS = [
    re.compile(pattern)
    for pattern in (
        r"(?:请问|請問)?(?:什[么麼]是|[谁誰]是|如何\w\w|怎[么麼样樣]\w\w)(.{2,20})",
        r"(?:请问|請問)?(.{2,20}?)(?:是|有|在哪|怎[么麼样樣]|如何|什[么麼]时候|何[时時]|可以|需要|的作用).*",
    )
]


def resolved(question: str, previous: str) -> str | None:
    """The question made to stand without the previous one; None when it leans on it in an unclear way."""
    chinese = is_chinese(question)
    pronoun = (_CHINESE_PRONOUN if chinese else _PRONOUN).search(question)
    if not pronoun:
        return question
    before, after = question[: pronoun.start()], question[pronoun.end() :]
    if _EMPTY_IT.match(question, pronoun.start()) or _OWN_SUBJECT.search(before):
        return question
    subject = _subject(previous.rstrip("?？.。 "), _CHINESE_SUBJECTS if chinese else _SUBJECTS)
    if not subject or pronoun[0].lower() == "her":  # "Her" may or may not be a possessive.
        return None
    possessive = {"its": "'s", "their": "'s", "his": "'s", "其": "的"}.get(pronoun[0].lower(), "")
    return before + subject + possessive + after


def _subject(question: str, patterns: list[re.Pattern[str]]) -> str | None:
    found = next(filter(None, (pattern.fullmatch(question) for pattern in patterns)), None)
    if not found or len(found[1].split()) > _LONGEST_SUBJECT or re.search(r"[?？,，]", found[1]):
        return None
    return found[1].strip()
