"""Where a run fell short of what its case expects."""

import inspect
import re
import unicodedata
from annotationlib import Format
from collections.abc import Sequence

from teamgraph.insight.evaluation.cases import Case, Check
from teamgraph.insight.evaluation.expectations import Expectation
from teamgraph.names import matching
from teamgraph.runs.background import in_thread
from teamgraph.runs.result import Result
from teamgraph.runs.stops import explain
from teamgraph.runs.wording import brief

# Letters and digits of the scripts that end a word with a space. Thai, Chinese, Japanese and Korean are left out.
_LETTER = r"[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"
_WORD_EDGES = f"(?<!{_LETTER})", f"(?!{_LETTER})"
# Not inside another number, nor after a minus sign. A dash after a word or a number is no minus sign.
_NUMBER_STARTS = r"(?<!\d)(?<!\d[.,])(?<!(?<!\w)-)"
# With three places, it may be a thousand.
_DECIMAL = re.compile(r"(?<![\d.])\d+\.\d\d?(?!\.?\d)")
_PLAIN = str.maketrans("‘’“”‐–−", "''\"\"---", "*`")


def says(answer: str, phrase: str) -> bool:
    """Whole words and whole numbers: "no" is not in "know", nor "12" in "120" or "12.5"."""
    answer, wanted = _plain(answer), _plain(phrase) or phrase
    before, after = ("" if not re.match(_LETTER, wanted[end]) else _WORD_EDGES[end] for end in (0, -1))
    before = _NUMBER_STARTS if wanted[0].isdigit() else before
    after = r"(?![.,]?\d)" if wanted[-1].isdigit() else after
    return bool(re.search(before + re.escape(wanted) + after, answer))


def _plain(text: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN).split())
    words = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", words)
    return _DECIMAL.sub(lambda number: number[0].rstrip("0").rstrip("."), words)


async def shortfalls(expected: Expectation, result: Result, called: Sequence[str]) -> list[str]:
    case = expected.case
    if result.status != "done" and not (case.approval and result.pending):
        return [f"{result.status}: {result.reason}"]
    found = [
        f"no successful call of {' or '.join(names)}"
        for names in expected.tools
        if not any(matching(name, called) for name in names)
    ]
    if result.status == "done":
        answer = f'the answer "{brief(result.answer, 80)}"'
        if missing := [f'"{brief(phrase, 60)}"' for phrase in case.phrases if not says(result.answer, phrase)]:
            found.append(f"{answer} lacks {' and '.join(missing)}")
        if not re.search(case.matches, result.answer):
            found.append(f"{answer} does not match {case.matches}")
    for check in expected.checks:
        found += filter(None, [await _objection(check, result, case)])
    return found


async def _objection(check: Check, result: Result, case: Case) -> str | None:
    name = getattr(check, "__name__", "the check")
    try:
        parameters = inspect.signature(check, annotation_format=Format.FORWARDREF).parameters
        needed = [each for each in parameters.values() if each.default is each.empty]
        verdict = await in_thread(check, *(result, case)[: max(1, len(needed))])
        verdict = await verdict if inspect.isawaitable(verdict) else verdict
        # Text such as "wrong", a score such as 0.1 and a pair such as (False, "why") would all count as true.
        if isinstance(verdict, str | float | tuple | dict | None):
            return f"{name} returned {brief(repr(verdict))}, and should return true or false"
        return None if verdict else f"{name} returned {verdict!r}"
    except AssertionError as error:
        return f"{name}: {brief(str(error), 200) or 'an assertion failed'}"
    except Exception as error:
        return f"{name} raised {brief(explain(error), 200)}"
