"""Why a team did what it did: diagnosis, replay, recordings as tests, evaluation and telemetry."""

from typing import TYPE_CHECKING

from teamgraph.lazy import lazy_names

if TYPE_CHECKING:
    from teamgraph.insight.comparison import Comparison
    from teamgraph.insight.diagnosis import Finding, diagnose
    from teamgraph.insight.evaluation import Case, Evaluation, aevaluate, designs, evaluate, load_cases
    from teamgraph.insight.recording_files import record
    from teamgraph.insight.regression import assert_replays
    from teamgraph.insight.telemetry import export_traces
    from teamgraph.insight.whatif import Replay, areplay, replay

__all__ = [
    "Case", "Comparison", "Evaluation", "Finding", "Replay", "aevaluate", "areplay", "assert_replays", "designs",
    "diagnose", "evaluate", "export_traces", "load_cases", "record", "replay",
]  # fmt: skip

__getattr__ = lazy_names(
    __name__,
    {
        "comparison": ["Comparison"],
        "diagnosis": ["Finding", "diagnose"],
        "evaluation": ["Case", "Evaluation", "aevaluate", "designs", "evaluate", "load_cases"],
        "recording_files": ["record"],
        "regression": ["assert_replays"],
        "telemetry": ["export_traces"],
        "whatif": ["Replay", "areplay", "replay"],
    },
)
