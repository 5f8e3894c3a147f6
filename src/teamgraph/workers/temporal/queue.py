"""The task queue on which servers and workers meet."""

import asyncio
import os
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from teamgraph.errors import UsageError
from teamgraph.redaction import keep_secret, redacted
from teamgraph.store import queries
from teamgraph.store.database import Database
from teamgraph.store.location import Location, shown
from teamgraph.workers.logs import logger
from teamgraph.workers.naming import digest_of
from teamgraph.workers.temporal.workflow import ThreadWorkflow

_START_SECONDS = 30
_RPC_TIMEOUT = timedelta(seconds=10)
# How long a frozen worker can sit on a workflow's step.
_TASK_TIMEOUT = timedelta(seconds=4)


@dataclass(frozen=True)
class Temporal:
    """Where Temporal is. What is not given comes from its own TEMPORAL_* variables and temporal.toml."""

    address: str | None = None
    namespace: str | None = None
    task_queue: str | None = None
    """By default it follows from the store and the team's name, so that no other team's worker takes a run."""


def check_shared(store: Location) -> None:
    if not isinstance(store, str):
        raise UsageError(f"Workers share a PostgreSQL store, and {shown(store)} is a file. Pass a postgresql:// URL.")


@dataclass(frozen=True)
class Queue:
    client: Client
    name: str

    @classmethod
    async def connect(cls, temporal: Temporal | str, database: Database, owner: str) -> Queue:
        given = Temporal(temporal) if isinstance(temporal, str) else temporal
        name = given.task_queue or os.environ.get("TEMPORAL_TASK_QUEUE")
        name = name or f"teamgraph-{digest_of([await database.call(queries.identity, database), owner])[:12]}"
        return cls(await reach(given), name)

    async def wake(self, run: str, thread: str, *, news: bool = True) -> None:
        """Without `news`, it only starts a workflow that is missing, and adds nothing to one that is there."""
        signal: dict[str, Any] = {"start_signal": "wake", "start_signal_args": [run]} if news else {}
        await self.client.start_workflow(
            ThreadWorkflow.run,
            run,
            # A thread's name is the user's text, and may be an email address.
            id=f"{self.name}/{digest_of(thread)}",
            task_queue=self.name,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            task_timeout=_TASK_TIMEOUT,
            rpc_timeout=_RPC_TIMEOUT,
            **signal,
        )

    async def has_workers(self) -> bool:
        """Whether any has polled in the last few minutes."""
        request = DescribeTaskQueueRequest(
            namespace=self.client.namespace,
            task_queue=TaskQueue(name=self.name),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        return bool((await self.client.workflow_service.describe_task_queue(request, timeout=_RPC_TIMEOUT)).pollers)


async def reach(given: Temporal) -> Client:
    """Waits for one that is not up yet, since the parts of a fleet are often started together."""
    try:
        settings: dict[str, Any] = dict(ClientConfig.load_client_connect_config())
    except (RuntimeError, ValueError, OSError) as error:
        raise UsageError(redacted(f"Temporal's settings cannot be read: {error}")) from None
    keep_secret(settings.get("api_key") or "")
    address = settings["target_host"] = given.address or settings.get("target_host", "localhost:7233")
    namespace = settings["namespace"] = given.namespace or settings.get("namespace", "default")
    deadline, is_waiting = time.monotonic() + _START_SECONDS, False
    while True:
        try:
            client = await Client.connect(**settings)
            request = DescribeNamespaceRequest(namespace=namespace)
            await client.workflow_service.describe_namespace(request, timeout=_RPC_TIMEOUT)
            return client
        except (RPCError, RuntimeError, ValueError) as error:
            if getattr(error, "status", None) == RPCStatusCode.NOT_FOUND:
                raise UsageError(f'Temporal at {address} has no namespace "{namespace}".') from None
            if not _may_be_starting(error) or time.monotonic() > deadline:
                raise UsageError(
                    redacted(f"Cannot use Temporal at {address}. Is it running at that HOST:PORT? {error}")
                ) from None
        if not is_waiting:
            logger.warning("waiting_for_temporal", extra={"fields": {"address": address, "seconds": _START_SECONDS}})
        is_waiting = True
        await asyncio.sleep(0.5)


def _may_be_starting(error: Exception) -> bool:
    """No wait mends a wrong certificate or key. A failure to connect has only its text to tell them apart."""
    if isinstance(error, RPCError):
        return error.status in (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED)
    return any(sign in str(error) for sign in ("tcp connect error", "dns error", "Unavailable", "ConnectionReset"))
