"""Neighbours are drawn without replacement, and as often as their weights say."""

import numpy as np
import pytest

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.running.eager import evaluate

ROW, COLPTR, DRAWS = np.array([5, 6, 7, 8]), np.array([0, 4]), 4000


def drawn(name, weights, size):
    nodes, ids = np.zeros(DRAWS, np.int64), ROW + 100
    operands = [ROW, COLPTR, nodes, ids, None] if weights is None else [ROW, COLPTR, weights, nodes, ids]
    op = op_def(f"pd_op.{name}")
    out, counts, edge_ids = evaluate(
        op, operands, op.signature.complete({"sample_size": size, "return_eids": True})
    )
    assert (counts == size).all() and (edge_ids == out + 100).all()
    return out.reshape(DRAWS, size)


@pytest.mark.parametrize(
    ("name", "weights"),
    [("graph_sample_neighbors", None), ("weighted_sample_neighbors", np.float32([1, 2, 3, 4]))],
)
def test_draws(name, weights):
    assert all(len(set(row)) == 3 for row in drawn(name, weights, 3))
    shares = np.bincount(drawn(name, weights, 1).ravel())[5:] / DRAWS
    np.testing.assert_allclose(shares, 0.25 if weights is None else weights / 10, atol=0.03)
