"""The workflow of one thread. It knows only that there may be work: the store says which run is next."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

ADVANCE = "teamgraph.advance"
# A frozen worker's open poll may swallow the first retry too, so a takeover can take twice this.
HEARTBEAT_TIMEOUT = timedelta(seconds=6)
_RETRIES = RetryPolicy(initial_interval=timedelta(seconds=0.2), maximum_interval=timedelta(seconds=10))
# Temporal insists on one. A run's own limit is its budget.
_LONGEST_ATTEMPT = timedelta(days=30)


@workflow.defn(name="teamgraph.thread", sandboxed=False)
class ThreadWorkflow:
    def __init__(self) -> None:
        self._woken_for: str | None = None

    @workflow.signal
    def wake(self, run: str) -> None:
        self._woken_for = run

    @workflow.run
    async def run(self, run: str) -> None:
        """`run` is any of the thread's runs. The workflow ends when nothing is due, so a pause holds nothing."""
        run, self._woken_for = self._woken_for or run, None
        more: bool = await workflow.execute_activity(
            ADVANCE,
            run,
            result_type=bool,
            start_to_close_timeout=_LONGEST_ATTEMPT,
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=_RETRIES,
        )
        if more or self._woken_for:
            # However long the thread grows, its history stays at one activity.
            workflow.continue_as_new(self._woken_for or run)
