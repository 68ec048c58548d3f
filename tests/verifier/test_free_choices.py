"""A diff passes over the signs and the order that a decomposition is free to choose, and nothing else."""

import numpy as np
import pytest

import pirtool

X = np.random.default_rng(0).standard_normal((2, 3, 3))
SIGNS = np.array([[[1, -1, -1]], [[-1, 1, -1]]])
OUTPUTS = {
    "svd": "U S VH",
    "qr": "Q R",
    "eigh": "Eigenvalues Eigenvectors",
    "eig": "Eigenvalues Eigenvectors",
}


def op(type, inputs, outputs, **attrs):
    return {"type": type, "inputs": inputs, "outputs": outputs, "attrs": attrs}


def program(path, type, x=X, after=(), fetch=None, **attrs):
    names = OUTPUTS[type].split()
    ops = [op(type, {"X": ["x"]}, {name: [name] for name in names}, **attrs), *after]
    variables = {"x": {"shape": list(x.shape), "dtype": x.dtype.name}}
    path.write_text(repr({"vars": variables, "ops": ops, "feed": ["x"], "fetch": fetch or names}))
    return path


def against_recorded(tmp_path, type, change, x=X, **how):
    path = program(tmp_path / "a.yaml", type, x, **how)
    outputs = pirtool.run(path, {"x": x})
    changed = dict(zip(outputs, change(*outputs.values()), strict=True))
    return pirtool.diff(path, feeds={"x": x}, expected=changed).verdict


def turned(rows):
    return rows * SIGNS.swapaxes(-1, -2)


@pytest.mark.parametrize(
    ("type", "change", "verdict"),
    [
        ("svd", lambda u, s, vh: (u * SIGNS, s, turned(vh)), "same"),
        ("svd", lambda u, s, vh: (u * SIGNS, s, vh), "different"),
        ("svd", lambda u, s, vh: (u[..., ::-1], s[..., ::-1], vh[..., ::-1, :]), "different"),
        ("svd", lambda u, s, vh: (u * SIGNS, s * 1.001, turned(vh)), "different"),
        ("qr", lambda q, r: (q * SIGNS, turned(r)), "same"),
        ("qr", lambda q, r: (q, turned(r)), "different"),
        ("eigh", lambda w, v: (w, v * SIGNS), "same"),
        ("eigh", lambda w, v: (w, turned(v)), "different"),
        ("eigh", lambda w, v: (w, v * [1, 0, 1]), "different"),
        ("eig", lambda w, v: (w[..., ::-1], v[..., ::-1] * 1j), "same"),
        ("eig", lambda w, v: (w[..., ::-1], v), "different"),
    ],
)
def test_only_another_right_answer_passes(tmp_path, type, change, verdict):
    assert against_recorded(tmp_path, type, change) == verdict


def test_equal_values_leave_the_basis_free(tmp_path):
    rotation = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]])
    for diagonal, verdict in (([2.0, 2, 5], "same"), ([2.0, 3, 5], "different")):
        assert (
            against_recorded(tmp_path, "eigh", lambda w, v: (w, v @ rotation), np.diag(diagonal)) == verdict
        )


def test_a_choice_that_cannot_be_seen_is_unchecked(tmp_path):
    how = {"after": [op("exp", {"X": ["U"]}, {"Out": ["y"]})], "fetch": ["y"]}
    assert against_recorded(tmp_path, "svd", lambda y: (y**SIGNS,), **how) == "unchecked"


@pytest.mark.parametrize(("function", "verdict"), [("exp", "same"), ("expm1", "different")])
def test_two_programs_may_reach_other_signs(tmp_path, function, verdict):
    """The two triangles of a symmetric matrix lead LAPACK to different signs."""

    def reading(triangle, then):
        after = [op(then, {"X": ["Eigenvectors"]}, {"Out": ["y"]})]
        return program(tmp_path / f"{triangle}{then}.yaml", "eigh", after=after, fetch=["y"], UPLO=triangle)

    a, b, feeds = reading("L", "exp"), reading("U", function), {"x": X + X.swapaxes(1, 2)}
    assert not np.allclose(pirtool.run(a, feeds)["y"], pirtool.run(b, feeds)["y"])
    assert (pirtool.diff(a, b, feeds=feeds).verdict == "different") == (verdict == "different")
