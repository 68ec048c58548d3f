import numpy as np
import pytest

from pirtool.verifier.diff.comparison import Tolerance, compare

NAN, INF = np.nan, np.inf
f32, f64 = np.float32, np.float64


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        (f32([1, 2]), f32([1, 2.000001]), "same"),
        (f32([1, 2]), f32([2, 1]), "different"),
        (f32([1e6, 1e-3]), f32([1e6, 2e-3]), "different"),
        (f64([1, 2]), f64([1, 2.000001]), "different"),
        (np.float16([1]), np.float16([1.001]), "same"),
        (f32([1, NAN, INF]), f32([1, NAN, INF]), "same"),
        (f32([1, NAN]), f32([1, 0]), "different"),
        (f32([1, 0]), f32([1, NAN]), "different"),
        (f32([INF]), f32([-INF]), "different"),
        (f32([INF]), f32([3e38]), "different"),
        (f32([NAN]), f32([NAN]), "unchecked"),
        (f32([]), f32([]), "unchecked"),
        (f32([1]), f32(1), "different"),
        (f32([1]), f64([1]), "different"),
        (np.int64([2**60]), np.int64([2**60 + 1]), "different"),
        (np.int8([-128]), np.int8([127]), "different"),
        (np.array([True]), np.array([False]), "different"),
    ],
)
def test_verdicts(a, b, verdict):
    assert compare("y", np.asarray(a), np.asarray(b), Tolerance()).verdict == verdict


def test_integers_are_exact_whatever_the_tolerance():
    assert compare("y", np.int32([100]), np.int32([101]), Tolerance(0.5, 5)).verdict == "different"


def test_errors_with_their_places_and_the_tolerances_that_pass():
    a, b = f64([[100, 1], [0.01, 5]]), f64([[101, 1], [0.02, 5]])
    found = compare("y", a, b, Tolerance())
    assert (found.max_abs_error, found.max_abs_index, found.mismatched) == (1, [0, 0], 2)
    assert (found.max_rel_error, found.max_rel_index) == (1, [1, 0])
    assert compare("y", a, b, Tolerance(atol=found.passing_atol)).verdict == "same"
    assert compare("y", a, b, Tolerance(rtol=found.passing_rtol)).verdict == "same"
    assert compare("y", a, b, Tolerance(atol=found.passing_atol * 0.9)).verdict == "different"
    assert compare("y", a, b, Tolerance(rtol=found.passing_rtol * 0.9)).verdict == "different"
