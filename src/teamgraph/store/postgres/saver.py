"""LangGraph's PostgreSQL saver, on our pool and behind a lease's fence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint
from langgraph.checkpoint.postgres import BasePostgresSaver, PostgresSaver
from psycopg import Connection

from teamgraph.store.postgres.connections import Connections
from teamgraph.store.postgres.opening import alone
from teamgraph.store.serializers import KeyHidingSerializer

Run = Callable[[Callable[[Connection[Any]], Any]], Any]


def set_up(connections: Connections) -> None:
    with connections.separate() as connection, alone(connection, connections.schema):
        PostgresSaver(connection).setup()


@dataclass(frozen=True)
class _Boxed:
    """The saver puts bare text and numbers into JSONB, past the serializer. JSONB refuses NUL and NaN."""

    value: str | float


class _Serializer(KeyHidingSerializer):
    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return super().dumps_typed(obj.value if isinstance(obj, _Boxed) else obj)


class PooledSaver(BasePostgresSaver):
    """A `PostgresSaver` does one thing at a time, so each call gets its own."""

    def __init__(self, read: Run, write: Run) -> None:
        super().__init__(serde=_Serializer())
        self._read, self._write = read, write

    def get_tuple(self, config: RunnableConfig) -> Any:
        return self._read(lambda connection: self._on(connection).get_tuple(config))

    def get_delta_channel_history(self, **kwargs: Any) -> Any:
        return self._read(lambda connection: self._on(connection).get_delta_channel_history(**kwargs))

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, metadata: Any, new_versions: Any) -> Any:
        values = checkpoint["channel_values"].items()
        boxed = checkpoint.copy()
        boxed["channel_values"] = {name: _Boxed(v) if isinstance(v, str | float) else v for name, v in values}
        return self._write(lambda connection: self._on(connection).put(config, boxed, metadata, new_versions))

    def put_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        self._write(lambda connection: self._on(connection).put_writes(config, writes, task_id, task_path))

    def delete_thread(self, thread_id: str) -> None:
        self._write(lambda connection: self._on(connection).delete_thread(thread_id))

    def _on(self, connection: Connection[Any]) -> PostgresSaver:
        return PostgresSaver(connection, serde=self.serde)
