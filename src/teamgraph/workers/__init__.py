"""Workers: processes on any machine that carry out the runs that servers accept."""

from typing import TYPE_CHECKING

from teamgraph.lazy import lazy_names

if TYPE_CHECKING:
    from teamgraph.workers.temporal.queue import Temporal
    from teamgraph.workers.temporal.worker import Worker

__all__ = ["Temporal", "Worker"]
__getattr__ = lazy_names(__name__, {"temporal.queue": ["Temporal"], "temporal.worker": ["Worker"]})
