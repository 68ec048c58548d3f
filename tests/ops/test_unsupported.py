"""An op that pirtool lacks is called a Paddle op, and only a typo gets a suggestion."""

from fnmatch import fnmatchcase

import pytest

from pirtool.ops.definitions import tables
from pirtool.ops.definitions.paddle_ops import paddle_names, refusal
from pirtool.translator import catalog

SECTIONS = ("with_cpu_kernel", "other_legacy", "pir")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("c_allreduce_sum", "it is a Paddle op for communication between devices or processes"),
        ("pd_op.all_reduce_", "it is a Paddle op for communication between devices or processes"),
        ("py_func", "it is a Paddle op for Python callbacks and embedded programs"),
        ("tree_conv", "it is a Paddle op that pirtool lacks"),
        ("c_embedding_grad", "it is a gradient op of Paddle's c_embedding"),
        ("elementwise_ad", "(did you mean 'elementwise_add'?)"),
        ("pd_op.sigmod", "(did you mean 'pd_op.sigmoid'?)"),
        ("relu_gradient", "is not supported"),
    ],
)
def test_refusal(name, ending):
    assert refusal(name, ["elementwise_add", "pd_op.sigmoid", "c_allreduce_sun", "tree_con"]).endswith(ending)


def test_every_op_of_paddle_is_supported_or_listed():
    supported, total = catalog.cpu_coverage()
    lacking = [name for names in catalog.lacking_by_reason("with_cpu_kernel").values() for name in names]
    assert (supported + len(lacking), total) == (600, 600)
    page = catalog.markdown_page()
    assert f"supports {supported} of them" in page
    assert all(f"`{name}`" in page for name in lacking)


def test_every_pattern_names_an_op_of_paddle():
    names = [name.removeprefix("pd_op.") for section in SECTIONS for name in paddle_names(section)]
    patterns = " ".join(tables.table("unsupported").values()).split()
    assert [pattern for pattern in patterns if not any(fnmatchcase(name, pattern) for name in names)] == []
