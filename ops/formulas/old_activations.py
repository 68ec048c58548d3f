"""Activations with the constants that Paddle has since built in."""

from pirtool.ops.notation.terms import Term, pd


def hard_swish(x: Term, *, threshold: float, scale: float, offset: float) -> Term:
    if (threshold, scale, offset) == (6, 6, 3):
        return pd.hardswish(x)
    return pd.clip(x + offset, 0.0, threshold) * x / scale


def relu6(x: Term, *, threshold: float) -> Term:
    return pd.relu6(x) if threshold == 6 else pd.clip(x, 0.0, threshold)


def swish(x: Term, *, beta: float) -> Term:
    return pd.swish(x) if beta == 1 else x * pd.sigmoid(x * beta)


def leaky_relu(x: Term, *, alpha: float) -> Term:
    return pd.leaky_relu(x, negative_slope=alpha) if alpha <= 1 else pd.maximum(x, x * alpha)
