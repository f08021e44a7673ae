"""Optimal transport between two texts. POT does the same, but takes a second to import."""

import numpy as np
from numpy.typing import NDArray

from prephrase_models.runtime import Floats

_MOST_STEPS = 1_000
_STEPS_A_CHECK = 10


def sinkhorn(cost: Floats, regularisation: float, tolerance: float) -> NDArray[np.float64]:
    """The entropic plan that moves a uniform mass of 1 from the rows to the columns."""
    rows, columns = cost.shape
    kernel = np.exp(cost / -regularisation).astype(np.float64)
    inflow = kernel.sum(0) / rows
    for step in range(_MOST_STEPS):
        column_scale = 1 / (columns * inflow)
        row_scale = 1 / (rows * (kernel @ column_scale))
        inflow = row_scale @ kernel
        if not step % _STEPS_A_CHECK:
            error = inflow * column_scale - 1 / columns
            if error @ error < tolerance**2:
                break
    return np.asarray(row_scale[:, None] * kernel * column_scale)
