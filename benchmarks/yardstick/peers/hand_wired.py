"""The limit: no lead and no framework, the calls wired by hand on the openai package."""

import asyncio
import json
from typing import Any

from openai import AsyncOpenAI

from benchmarks.yardstick import job

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}]


def opening(system: str, *user: str) -> list[dict[str, Any]]:
    return [{"role": "system", "content": system}, {"role": "user", "content": "\n".join(user)}]


def default(url: str) -> job.Ask:
    client = AsyncOpenAI(base_url=url)

    async def reply_to(messages: list[dict[str, Any]], **options: Any) -> Any:
        return (await client.chat.completions.create(model=job.MODEL, messages=messages, **options)).choices[0].message

    async def ask(question: str) -> str:
        async def research(topic: str, earlier: str | None) -> str:
            given = [await found[earlier]] if earlier else []
            messages = opening(job.RESEARCHER, job.research_task(topic, earlier), *given)
            reply = await reply_to(messages, tools=TOOLS)
            call = reply.tool_calls[0]
            passages = job.search(**json.loads(call.function.arguments))
            messages += [reply.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": passages}]
            return (await reply_to(messages, tools=TOOLS)).content

        async def write(task: str) -> str:
            given = [await found[topic] for topic in job.topics_in(task) or found]
            return (await reply_to(opening(job.WRITER, question, task, *given))).content

        needs = job.builds_on(question)
        found = {topic: asyncio.create_task(research(topic, needs.get(topic))) for topic in job.topics_in(question)}
        return "\n\n".join(await asyncio.gather(*map(write, job.writing_tasks(question))))

    return ask
