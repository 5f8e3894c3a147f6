"""What language a text is in, how long it is, and which of a question's words name its topic."""

import math
import re

from teamgraph.documents import terms
from teamgraph.documents.words import HAN

_CHARACTER = re.compile(f"[{HAN}]")
_OTHER_WORD = re.compile(rf"[^\s{HAN}\u3000-\u303f\uff00-\uffef]+")
# Translations into Chinese take a little more than this for each English word.
_CHARACTERS_PER_WORD = 1.5

_ENGLISH_GRAMMAR = re.compile(r"\b(?:what|who|how|where|when|why|is|are|do|does|the|of|to|about)\b", re.I)
_NAME = re.compile(r"\d+\.\d+|\w+(?:[._]\w+)+|(?<=[^.?!\s] )[A-Z][\w+#]+|\b\d+\b", re.ASCII)
_FRAMING = re.compile(
    r"(?<![\w.-])(?:what|which|who|whom|whose|when|where|why|how(?: (?:many|much|long|often))?"
    r"|is|are|was|were|am|be|been|do|does|did|can|could|should|must|may|might|will|would|has|have|had"
    r"|i|me|my|we|us|our|you|your|it|its|they|them|their|he|him|his|she|her|there|this|that|these|those"
    r"|a|an|the|of|to|in|on|at|for|from|by|with|into|about|as|and|or|if|any|some|several|few|also|versus|vs"
    r"|(?<=[Iie] )(?:get|use|make|need|want)|happens|mean|purpose of|differences? between|(?:best |easiest )?way to"
    r"|please|compare|contrast|summari[sz]e|describe|explain|outline|tell|give me|show me|says?"
    r")(?:['’]s)?(?![\w(-])"
    r"|什[么麼]时候|什[么麼]時候|[为為]什[么麼]|什[么麼]|怎[么麼][样樣办辦]?|怎[样樣]|如何|多少|多久|哪[里裡些个個一]?"
    r"|是否|能否|可以|[请請][问問]|[请請]?(?:比[较較]|[对對]比|介[绍紹]|[总總][结結]|概述)(?:一下)?|我[们們]?"
    r"|[的了是吗嗎呢谁誰几幾和与與]",
    re.I,
)


def is_chinese(text: str) -> bool:
    """Whether the text is written in Chinese, even around English names: "os.path.join 是什么？" is."""
    words = len(_OTHER_WORD.findall(text)) / 2 + 2 * len(_ENGLISH_GRAMMAR.findall(text))
    return len(_CHARACTER.findall(text)) > words


def has_chinese(text: str) -> bool:
    return bool(_CHARACTER.search(text))


def word_count(text: str) -> int:
    """Words between spaces, and two for every three Chinese characters."""
    return sum(word != "|" for word in _OTHER_WORD.findall(text)) + math.ceil(
        len(_CHARACTER.findall(text)) / _CHARACTERS_PER_WORD
    )


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def topic(question: str) -> str:
    """The question without the words that only make it a question."""
    return _FRAMING.sub(" ", question)


def names(question: str) -> list[str]:
    """Proper names, identifiers and numbers: the words that an answer has no other way to say."""
    return _NAME.findall(question.lower() if question.istitle() or question.isupper() else question)


def keywords(question: str) -> list[str]:
    """The search terms of the question's topic, each once."""
    return list(dict.fromkeys(terms(topic(question))))
