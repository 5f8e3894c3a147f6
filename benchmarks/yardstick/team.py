"""teamgraph's team for the job. It takes the default model."""

from benchmarks.yardstick import job
from teamgraph import Agent, Supervisor

team = Supervisor(
    [
        Agent("researcher", "Researches one topic.", instructions=job.RESEARCHER, tools=[job.search]),
        Agent("writer", "Writes the report.", instructions=job.WRITER),
    ],
    instructions=job.LEAD,
)
