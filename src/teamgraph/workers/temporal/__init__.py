"""Temporal queues the work, retries it and notices dead workers. The store holds everything else."""

from teamgraph.lazy import require_extra

require_extra("temporal", "Working with Temporal", "temporalio")
