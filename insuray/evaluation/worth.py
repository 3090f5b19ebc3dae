"""What a gain is worth in real images."""

from collections.abc import Mapping

import numpy as np
import scipy


def worth(curve: Mapping[int, float], n_real: int, gain: float) -> float | None:
    """The real images to add to `n_real` for the same gain, or None if the curve does not reach that far.

    `curve` has the score of real-only training at each count. It is made to rise, and is taken as straight
    in the logarithm of the count between them.
    """
    if len(curve) < 2 or n_real not in curve:
        return None
    counts = sorted(curve)
    scores = scipy.optimize.isotonic_regression([curve[count] for count in counts]).x
    start = counts.index(n_real)
    target = scores[start] + gain
    if not scores[0] <= target <= scores[-1]:
        return None
    if not gain:
        return 0
    # On a level stretch, take the end that is nearest to the start.
    above = int(np.searchsorted(scores, target, "left" if gain > 0 else "right"))
    between = slice(above - 1, above + 1)
    return float(np.exp(np.interp(target, scores[between], np.log(counts[between])))) - n_real
