"""Runs teams on cases with known outcomes, and compares designs."""

from typing import TYPE_CHECKING

from teamgraph.lazy import lazy_names

if TYPE_CHECKING:
    from teamgraph.insight.evaluation.arranging import designs
    from teamgraph.insight.evaluation.cases import Case
    from teamgraph.insight.evaluation.files import load_cases
    from teamgraph.insight.evaluation.report import Evaluation, EvaluationStopped
    from teamgraph.insight.evaluation.running import aevaluate, evaluate
    from teamgraph.insight.evaluation.trials import Trial

__all__ = ["Case", "Evaluation", "EvaluationStopped", "Trial", "aevaluate", "designs", "evaluate", "load_cases"]

# Loaded on first use, so that a typo in a case file is reported without waiting for LangChain.
__getattr__ = lazy_names(
    __name__,
    {
        "arranging": ["designs"],
        "cases": ["Case"],
        "files": ["load_cases"],
        "report": ["Evaluation", "EvaluationStopped"],
        "running": ["aevaluate", "evaluate"],
        "trials": ["Trial"],
    },
)
