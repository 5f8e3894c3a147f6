"""Runs teams on cases with known outcomes, and compares designs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamgraph.insight.evaluation.arranging import designs
    from teamgraph.insight.evaluation.cases import Case
    from teamgraph.insight.evaluation.files import load_cases
    from teamgraph.insight.evaluation.report import Evaluation, EvaluationStopped
    from teamgraph.insight.evaluation.running import aevaluate, evaluate
    from teamgraph.insight.evaluation.trials import Trial

__all__ = ["Case", "Evaluation", "EvaluationStopped", "Trial", "aevaluate", "designs", "evaluate", "load_cases"]

# Loaded on first use, so that a typo in a case file is reported without waiting for LangChain.
_HOMES = {"Case": "cases", "Evaluation": "report", "EvaluationStopped": "report", "Trial": "trials"}
_HOMES |= {"aevaluate": "running", "designs": "arranging", "evaluate": "running", "load_cases": "files"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
