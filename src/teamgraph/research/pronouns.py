"""Carrying the subject of one question into the next, where a pronoun stands for it."""

import re

from teamgraph.research.language import is_chinese, keywords, names, topic, word_count

_PRONOUN = re.compile(
    r"\b(?:(?-i:[Ii]t)|its|they|them|their|he|him|his|she|her)\b"
    r"|\b(?:this|that|these|those|one)(?= *\?|$| (?:do|work|mean)\b)",
    re.I,
)
_EMPTY_IT = re.compile(r"\bit (?:takes?|costs?|means?|\w+) (?:to|that|when|if|for \w+ \w+ to) \w", re.I)
# With a noun phrase before it, the pronoun is at home: "How do I open a file and read it?"
_OWN_SUBJECT = re.compile(r"\b(?:an?|the|my|our|your)\b.*\b(?:and|if|when|so|before|after|by|with|from|how)\b", re.I)
_CLAUSE_BREAK = re.compile(r"[,，;；:：]|\b(?:and|but|if|when|while|because|before|after|so|that|once)\b", re.I)
_SUBJECTS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?:what|how|when|where|why) (?:does|do|did) (?!(?:I|we|you)\b)(.+?) \w+",
        r"how (?:many|much) (?:\w+ of )?(.+?) (?:do|does|can|may|will) \w+ \w+(?: (?:a|per|each) \w+)?",
        r"(?:when|where|how) (?:is|are|was|were) (.+) (?:\w+ed|born|paid|built|held|made|due)",
        r"(?:please )?(?:summari[sz]e|describe|explain|define|tell me about) (.+)",
        r"(?:what|who|where|when)(?:'s| is| are| was| were) (.+?)(?: used)?(?: for)?",
        r"(?:how|where|when) (?:do|can|should) (?:I|we|you) \w+(?: (?:up|for|out))?"
        r" (.+?)(?: (?:up|down|out|off))?(?: (?:in|with|from|to|on) .+)?",
        r"who \w+(?:s|ed) (.+)",
    )
]
_LONGEST_SUBJECT = 6
_NO_NOUN_PHRASE = re.compile(r"[?？,，]|^(?:which|what|who|how|where|whether|if)\b", re.I)
_POSSESSIVES = {"its": "'s", "their": "'s", "his": "'s", "其": "的"}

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


def leans_back(question: str) -> bool:
    """Whether a pronoun in it stands for nothing that it names itself."""
    if not (pronoun := _pronoun_in(question)):
        return False
    # Not so in "Did Tesla sell his lab?", "Can I use pickle if it is old?" or "Do managers sign their reports?".
    before = question[: pronoun.start()]
    clause, *later = _CLAUSE_BREAK.split(before)
    owns = pronoun[0].lower() in _POSSESSIVES and not re.search(r"\b(?:I|we|you)\b", before)
    named = names(before) and keywords(question[pronoun.end() :])
    return not (named or (later and keywords(clause)) or word_count(topic(before)) > (1 if owns else 2))


def _pronoun_in(question: str) -> re.Match[str] | None:
    found = (_CHINESE_PRONOUN if is_chinese(question) else _PRONOUN).search(question)
    if not found or _EMPTY_IT.match(question, found.start()) or _OWN_SUBJECT.search(question[: found.start()]):
        return None
    return found


def resolved(question: str, previous: str) -> str | None:
    """The question made to stand without the previous one; None when it leans on it in an unclear way."""
    if not (pronoun := _pronoun_in(question)):
        return question
    chinese, before, after = is_chinese(question), question[: pronoun.start()], question[pronoun.end() :]
    subject = _subject(previous.rstrip("?？.。 "), _CHINESE_SUBJECTS if chinese else _SUBJECTS)
    if not subject or pronoun[0].lower() == "her":  # "Her" may or may not be a possessive.
        return None
    possessive = _POSSESSIVES.get(pronoun[0].lower(), "")
    return before + subject + possessive + after


def _subject(question: str, patterns: list[re.Pattern[str]]) -> str | None:
    found = next(filter(None, (pattern.fullmatch(question) for pattern in patterns)), None)
    if not found or len(found[1].split()) > _LONGEST_SUBJECT or _NO_NOUN_PHRASE.search(found[1]):
        return None
    return found[1].strip()
