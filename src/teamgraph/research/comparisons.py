"""Requests that list their topics, such as "Compare A and B", as one question for each."""

import re

_COMPARISON = re.compile(r"(?:please )?(?:compare|contrast|compare and contrast) (?!and )(.+)", re.I)
_POLICIES = re.compile(
    r"(?:please )?(?:summari[sz]e|describe|explain|outline|tell me about|what are) (.+ (?:policies|rules))", re.I
)
_SEPARATOR = re.compile(r",? (?:and|with|versus|vs\.?) |, ", re.I)
_DETERMINER = re.compile(r"(?:our|the|my) ", re.I)
_SHARED_NOUN = re.compile(r" (?:policies|policy|rules|modules|functions|methods|classes)$", re.I)
_PLURAL_KIND = re.compile(r"(module|function|method|class)e?s$")
_PHRASE = re.compile(r"(?!.*\b(?:how|what|why|when|in|for|to|on|of|it|its|their)\b)\S+(?: \S+){0,3}", re.I)

_CHINESE_REQUEST = re.compile(r"[请請]?(?:比[较較]|[对對]比|介[绍紹]|[总總][结結])(?:一下)?(?:我[们們]的)?(.+)")
_CHINESE_EACH = re.compile(r"(.+?)(?:分[别別]|各自)((?:是|有|在|怎|如何).+)")
_CHINESE_SEPARATOR = re.compile(r"以及|(?<![共参參])[和与與](?!平)|、")


def listed_topics(request: str) -> list[str]:
    """Nothing unless the request is plainly such a list."""
    request = " ".join(request.split()).rstrip(".?!。？！")
    if found := _COMPARISON.fullmatch(request) or _POLICIES.fullmatch(request):
        return _in_english(_SEPARATOR.split(found[1]))
    if found := _CHINESE_EACH.fullmatch(request):
        return _in_chinese(found[1], found[2])
    if found := _CHINESE_REQUEST.fullmatch(request):
        return _in_chinese(found[1], "是什么")
    return []


def _in_english(topics: list[str]) -> list[str]:
    if len(topics) < 2 or not all(map(_PHRASE.fullmatch, topics)):
        return []
    determiner, noun = _DETERMINER.match(topics[0]), _SHARED_NOUN.search(topics[-1])
    questions = []
    for topic in topics:
        if determiner and not _DETERMINER.match(topic):
            topic = determiner[0] + topic
        if noun and not _SHARED_NOUN.search(topic):
            topic += noun[0]
        topic = _PLURAL_KIND.sub(r"\1", topic) if noun else topic
        plural = re.search(r"(?<![\w.])[a-z]+[^su\W]s$", topic, re.I)
        questions.append(f"What {'are' if plural else 'is'} {topic}?")
    return questions


def _in_chinese(listing: str, asking: str) -> list[str]:
    topics = [topic.strip() for topic in _CHINESE_SEPARATOR.split(listing)]
    if len(topics) < 2 or not all(re.fullmatch(r"[^，,；？?。]{2,24}", topic) for topic in topics):
        return []
    return [f"{topic}{asking}？" for topic in topics]
