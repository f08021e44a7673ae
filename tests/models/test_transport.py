import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prephrase_models.transport import sinkhorn

sizes = st.integers(1, 60)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(sizes, sizes, st.sampled_from([(0.15, 1e-3), (0.1, 1e-6)]))
def test_the_plan_is_that_of_pot(rows, columns, constants):
    ot = pytest.importorskip("ot")
    regularisation, tolerance = constants
    cost = np.random.default_rng(rows * columns).uniform(0, 2, (rows, columns)).astype(np.float32)
    masses = ot.unif(rows), ot.unif(columns)
    expected = ot.sinkhorn(*masses, cost, regularisation, stopThr=tolerance, warn=False)
    assert sinkhorn(cost, regularisation, tolerance) == pytest.approx(expected, rel=1e-4)
