"""How far a sample of cases can be trusted.

The unit is the task. Repeats of one mostly pass or fail together, so they count as one observation between them.
A score between 0 and 1 varies no more than a pass or fail with the same mean, so the intervals err on the wide side.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

CONFIDENCE = 0.95

Interval = tuple[float, float]


def _z(comparisons: int = 1) -> float:
    return NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / comparisons)


def effective_size(weights: Sequence[int]) -> float:
    """Kish's: the number of tasks, or fewer where some were run more often than others."""
    return sum(weights) ** 2 / sum(weight**2 for weight in weights)


def of_share(share: float, size: float) -> Interval:
    """Wilson's, which holds up for small samples and at 0% and 100%."""
    pull = _z() ** 2 / size
    middle, half = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, (middle - half) / (1 + pull)), min(1.0, (middle + half) / (1 + pull))


def of_difference(won: float, lost: float, size: float, comparisons: int) -> Interval:
    """Bonett and Price's for paired shares, widened by Bonferroni's rule to hold for all comparisons at once."""
    won, lost = ((share * size + 1) / (size + 2) for share in (won, lost))
    half = _z(comparisons) * sqrt((won + lost - (won - lost) ** 2) / (size + 2))
    return max(-1.0, won - lost - half), min(1.0, won - lost + half)


def tasks_to_show(gap: float, disagreement: float, comparisons: int) -> float:
    """How many tasks would show a true gap four times in five, for teams that disagree on this share of them."""
    return (_z(comparisons) + NormalDist().inv_cdf(0.8)) ** 2 * (max(disagreement, gap) - gap**2) / gap**2
