"""A sync saver for async graphs."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

Call = Callable[..., Awaitable[Any]]


class AsyncSaver(BaseCheckpointSaver[Any]):
    """Lets async graphs use a sync saver. Unlike LangGraph's async savers, it is tied to no event loop."""

    def __init__(
        self, saver: BaseCheckpointSaver[Any], call: Call = asyncio.to_thread, settle: Callable[[], None] = lambda: None
    ) -> None:
        """`settle` follows each write."""
        super().__init__(serde=saver.serde)
        self._saver, self._call, self._settle = saver, call, settle

    def with_allowlist(self, extra_allowlist: Any) -> AsyncSaver:
        return AsyncSaver(self._saver.with_allowlist(extra_allowlist), self._call, self._settle)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    # The sync half serves graphs that a sync tool or function runs inside a team.
    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._saver.get_tuple(config)

    def put(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        config = self._saver.put(*args, **kwargs)
        self._settle()
        return config

    def put_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        self._saver.put_writes(config, writes, task_id, task_path)
        self._settle()

    def get_delta_channel_history(self, **kwargs: Any) -> Any:
        return self._saver.get_delta_channel_history(**kwargs)

    def delete_thread(self, thread_id: str) -> None:
        self._saver.delete_thread(thread_id)
        self._settle()

    async def aget_tuple(self, config: RunnableConfig) -> Any:
        return await self._call(self.get_tuple, config)

    async def aput(self, *args: Any, **kwargs: Any) -> Any:
        return await self._call(self.put, *args, **kwargs)

    async def aput_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        await self._call(self.put_writes, config, writes, task_id, task_path)

    async def aget_delta_channel_history(self, **kwargs: Any) -> Any:
        return await self._call(self.get_delta_channel_history, **kwargs)
