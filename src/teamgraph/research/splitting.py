"""The self-contained parts of a question.

Splitting a question that has one part does more harm than leaving two parts together, so every rule here
leaves the question whole when in doubt.
"""

import re
from collections.abc import Sequence

from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field, ValidationError

from teamgraph.research.comparisons import listed_topics
from teamgraph.research.followups import ASKS_OF_NO_THING, leaned_on, standalone
from teamgraph.research.language import capitalised, is_chinese, keywords
from teamgraph.research.pronouns import resolved

MOST_PARTS = 6
_TURNS_BACK = 8

_WH = r"(?:how|what|which|who|whom|whose|when|where|why)"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|should|must|may|will|would|has|have|am)"
_REQUEST = r"(?:please )?(?:compare|contrast|summari[sz]e|describe|explain|outline|list|tell me|give me|show me)"
_ASKS = re.compile(rf"(?:{_WH}|{_AUXILIARY}|{_REQUEST})\b", re.I)
_ASKS_IN_CHINESE = re.compile(r"什[么麼]|怎[么麼样樣]|如何|多[少久长長大]|[几幾哪谁誰吗嗎]|是否|能否|[为為]何|何[时時]")

_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」|《[^》]*》|\([^()]*\)|（[^（）]*）|(?<!\w)'[^']*'")
_BULLET = re.compile(r"^\s*(?:[-*•]\s+|\d[.)]\s+|\d[、）])", re.M)
_FILLER = re.compile(r"^(?:(?:and|also)\b,?\s*|(?:另外|此外|还有|還有|以及)[，,]?)+", re.I)
# "And in London?" and "怎么申请？" mean something only beside the question before them.
_FRAGMENT = re.compile(rf"(?:in|for|on|at|with|from|to) |{ASKS_OF_NO_THING}[？?]$", re.I)
_BETWEEN_SENTENCES = re.compile(
    rf"(?<=\w\?)\s+|(?<=_\?)\s+|(?<=？)\s*|(?<=\?)(?=[\u4e00-\u9fff])|(?:(?<=\.)\s+|\s*\n\s*)(?=(?i:{_REQUEST})\b)"
)
_BETWEEN_CLAUSES = re.compile(
    rf"(?:[,;] (?:and )?| and )(?:also )?(?=(?:how|what|why)(?:'s|(?: [\w-]+){{0,3}} {_AUXILIARY})\b)"
    rf"|(?:[,;] and |; | and )(?:also )?(?=(?:when|where|which(?: [\w-]+){{1,2}}) {_AUXILIARY}\b)"
    rf"|(?:[,;] and |; )(?:also )?(?={_WH}\b|{_AUXILIARY} (?:I|we|you|it|they|there)\b)"
    rf"|, (?={_AUXILIARY} (?:I|we|it|they) [^,]+, and )"
    rf"| and (?=who \w+s\b|what happens\b|{_AUXILIARY} (?:I|we)\b)",
    re.I,
)
_UNFINISHED = re.compile(rf"\bbetween\b|^(?:when|where) (?!{_AUXILIARY}\b)", re.I)
_BETWEEN_CHINESE_CLAUSES = re.compile(r"[，；,;]\s*")

# Only a request for an overview of several topics goes to the model: it would also take apart
# "Who ruled England and France?".
_OVERVIEW = re.compile(
    rf"(?:{_REQUEST}|what (?:is|are) (?:our|the(?: \w+)? (?:rules?|polic(?:y|ies)) (?:on|for|about))"
    r"|what do(?:es)? .+ say (?:about|on)|what do .+ do\b|how do .+ compare)",
    re.I,
)
_SEVERAL = re.compile(r"\b(?:and|versus|vs)\b|^compare .+ (?:with|to) ", re.I)
_PROMPT = [
    SystemMessage("Split the request into one short question per topic. Use the request's own words."),
    HumanMessage("Compare our hiring and parking rules."),
    AIMessage('{"parts": ["What are our hiring rules?", "What are our parking rules?"]}'),
    HumanMessage("Explain tides, ocean currents and sea ice."),
    AIMessage('{"parts": ["What are tides?", "What are ocean currents?", "What is sea ice?"]}'),
]


class Parts(BaseModel):
    """The questions that a request is made of."""

    parts: list[str] = Field(min_length=1, max_length=MOST_PARTS)


async def split(question: str, model: BaseChatModel, earlier: Sequence[str] = ()) -> list[str]:
    """Up to six parts that each make sense alone, without the `earlier` questions of the conversation too."""
    asked_before = [part for each in earlier[-_TURNS_BACK:] for part in _split_by_code(each)[0]]
    pieces, follows_up = _split_by_code(question, asked_before)
    question = pieces[0] if follows_up else question
    parts = [part for piece in pieces for part in listed_topics(piece) or [piece]]
    if len(parts) == 1 and _may_have_several_topics(question):
        parts = await _split_by_model(question, model)
    if len(parts) < 2:
        return [question]
    return [*parts[: MOST_PARTS - 1], " ".join(parts[MOST_PARTS - 1 :])] if len(parts) > MOST_PARTS else parts


def _split_by_code(question: str, earlier: Sequence[str] = ()) -> tuple[list[str], bool]:
    """The parts, and whether the first is a follow-up to an `earlier` question."""
    parts: list[str] = []
    previous: str | None = None
    for sentence in _cut(_BULLET.sub("", question), _BETWEEN_SENTENCES):
        for clause in _clauses(_FILLER.sub("", " ".join(sentence.split())) if parts else sentence):
            if not parts:
                previous = leaned_on(clause, earlier)
                parts.append(standalone(clause, previous) if previous else clause)
            elif _asks(clause) and not _FRAGMENT.match(clause) and (alone := _alone(clause, [previous or "", *parts])):
                parts.append(alone)
            else:
                parts[-1] += f" {clause}"
    return list(dict.fromkeys(parts)), bool(previous)


def _alone(clause: str, earlier: list[str]) -> str | None:
    """In "What is pickle? Is it safe? How do I use it?" the subject comes from further back."""
    return next(filter(None, (resolved(clause, part) for part in reversed(earlier))), None)


def _clauses(sentence: str) -> list[str]:
    """The questions that share one sentence, each written as a sentence of its own."""
    if is_chinese(sentence):
        clauses = _cut(sentence, _BETWEEN_CHINESE_CLAUSES)
        if len(clauses) > 1 and all(_ASKS_IN_CHINESE.search(clause) for clause in clauses):
            return [_FILLER.sub("", clause).rstrip("？?。") + "？" for clause in clauses]
        return [sentence]
    clauses = _cut(sentence, _BETWEEN_CLAUSES)
    if len(clauses) > 1 and all(map(_asks, clauses)) and not _UNFINISHED.search(clauses[0]):
        return [capitalised(clause.rstrip("?.")) + "?" for clause in clauses]
    return [capitalised(sentence) if _ASKS.match(sentence) else sentence]


def _asks(text: str) -> bool:
    """Whether this is a question with a topic: "And when?" has none, and "Thanks." asks nothing."""
    if is_chinese(text):
        return bool(keywords(text) and (_ASKS_IN_CHINESE.search(text) or text.endswith(("？", "?"))))
    has_topic = keywords(text) or re.search(r"\b(?:it|they|them)\b", text)
    return bool(has_topic and (_ASKS.match(text) or text.endswith("?")))


def _cut(text: str, separator: re.Pattern[str]) -> list[str]:
    """Like `re.split`, but never inside quotation marks, brackets or code."""
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    edges = [0, *(edge for found in separator.finditer(masked) for edge in found.span()), len(text)]
    pieces = (text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [piece for piece in pieces if piece]


def _may_have_several_topics(question: str) -> bool:
    question = question.strip()
    if is_chinese(question) or len(question) > 300:
        return False
    # "How to run a command and read its output" and "the link between A and B" are one topic each.
    if re.search(r"\b(?:between|how to|it|its|them|their)\b", question, re.I):
        return False
    return bool(_OVERVIEW.match(question) and _SEVERAL.search(question))


async def _split_by_model(question: str, model: BaseChatModel) -> list[str]:
    try:
        reply = await model.with_structured_output(Parts).ainvoke([*_PROMPT, HumanMessage(question)])
    except OutputParserException, ValidationError:
        return []
    parts = [" ".join(part.split()) for part in reply.parts] if isinstance(reply, Parts) else []
    return parts if _faithful(parts, question) else []


def _faithful(parts: list[str], question: str) -> bool:
    """Whether the parts add no topic and drop none, and each has one of its own."""
    topics = [set(keywords(part)) for part in parts]
    repeats = any(a <= b for i, a in enumerate(topics) for j, b in enumerate(topics) if i != j)
    return not repeats and set().union(*topics) == set(keywords(question))
