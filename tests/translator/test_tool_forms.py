"""What Paddle's own tools write: its translator, its passes for oneDNN, its exports and parameter servers."""

import json
import struct

import numpy as np
import pytest

import pirtool
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.proto_schema import new_program_desc
from pirtool.translator.formats.proto_writer import VAR_NUMBERS
from tests.programs import document, op, parsed, program
from tests.sampling import floats, ints, setting
from tests.scripts import script_case

X = np.float32([[1, -2], [3, 0.5]])


def results(model, **feeds):
    return list(pirtool.run(model, feeds).values())


# Paddle's translator.


def pir(*lines, **inputs):
    """A program in PIR text that fetches `%y`. Each input is its shape and its dtype."""
    heads = []
    for name, (shape, dtype) in inputs.items():
        type = "x".join([*map(str, shape), dtype[0] + dtype[-2:]])
        attrs = f'{{name: "{name}", shape: {shape}, dtype: "{dtype}"}}'
        heads.append(f"(%{name}) = pd_op.data () {attrs} : (tensor<{type}>)")
    result = lines[-1].rpartition(" : ")[2]
    return parsed(
        "\n".join(["pir 1", *heads, *lines, f'(%z) = pd_op.fetch (%y) {{name: "y", col: 0}} : {result}'])
    )


@pytest.mark.parametrize("shape", [[2], [2, 1]])
@pytest.mark.parametrize("operand", ["%sizes", "%list"])
def test_a_list_of_integers_may_be_a_column_or_the_one_member_of_a_list(operand, shape):
    source = pir(
        f"(%list) = builtin.combine (%sizes) : (vec(tensor<{'x'.join(map(str, shape))}xi32>))",
        f"(%y) = pd_op.reshape (%x, {operand}) : (tensor<-1x-1xf32>)",
        x=([2, 2], "float32"),
        sizes=(shape, "int32"),
    )
    for form in (source, pirtool.translate(source)):
        assert results(form, x=X, sizes=np.int32([4, 1]).reshape(shape))[0].tolist() == [
            [1],
            [-2],
            [3],
            [0.5],
        ]


def test_boxes_are_counted_by_their_lod():
    settings = "{pooled_height: 1, pooled_width: 1, spatial_scale: 1.0, sampling_ratio: 1, aligned: false}"
    source = pir(
        f"(%y) = pd_op.roi_align (%x, %boxes, _) {settings} : (tensor<-1x1x1x1xf32>)",
        x=([2, 1, 2, 2], "float32"),
        boxes=([-1, 4], "float32"),
    )
    images = np.float32([5, 7]).repeat(4).reshape(2, 1, 2, 2)
    boxes = {"boxes": np.float32([[0, 0, 1, 1]] * 3), "boxes.lod0": np.array([0, 1, 3])}
    for form in (source, pirtool.translate(source)):
        assert results(form, x=images, **boxes)[0].ravel().tolist() == [5, 7, 7]


def test_two_outputs_may_have_one_name(tmp_path):
    path = tmp_path / "a.json"
    pirtool.save(
        program([op("relu", "first", X="x"), op("abs", "other", X="x")], ["first", "other"], x=[2, 2]), path
    )
    path.write_text(path.read_text().replace('"other"', '"first"'))
    np.testing.assert_array_equal(results(path, x=X), [np.maximum(X, 0), np.abs(X)])


# The passes for oneDNN.


@pytest.mark.parametrize(
    ("attrs", "formula"),
    [
        ({"fuse_activation": "abs"}, np.abs),
        ({"fuse_activation": "clip", "fuse_alpha": -0.5, "fuse_beta": 2.0}, lambda y: y.clip(-0.5, 2)),
        ({"fuse_activation": "tanh", "fused_output_scale": 1.5}, lambda y: np.tanh(y) * 1.5),
        (
            {"fuse_activation": "gelu_tanh"},
            lambda y: y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))),
        ),
        ({"fused_reshape2_shape": [-1, 1]}, lambda y: y.reshape(-1, 1)),
    ],
)
def test_a_fused_fc_does_what_its_attributes_add(attrs, formula):
    fc = op("fc", "y", Input="x", W="x", Bias="b", use_mkldnn=True, **attrs)
    source = program([fc], x=[2, 2], b={"value": [1.0, 0.25]})
    np.testing.assert_allclose(
        results(pirtool.translate(source), x=X)[0], formula(X @ X + [1, 0.25]), atol=1e-6
    )


def test_a_batch_norm_may_hold_its_relu():
    slots = {"X": "x", "Scale": "one", "Bias": "one", "Mean": "mean", "Variance": "spread"}
    norm = op("batch_norm", "y", **slots, is_test=True, epsilon=0.0, fuse_with_relu=True, use_mkldnn=True)
    norm["outputs"] = {"Y": "y", "MeanOut": "mean", "VarianceOut": "spread"}
    ones = {name: {"value": [1.0, 1.0]} for name in ("one", "mean", "spread")}
    text = json.dumps(document([norm], "y", x=[2, 2], **ones))
    np.testing.assert_array_equal(results(pirtool.translate(parsed(text)), x=X)[0], np.maximum(X, 0))


def test_what_a_fused_matmul_kept_of_its_matmul_has_no_effect():
    product = op("fused_matmul", "y", X="x", Y="x", matmul_alpha=0.5, alpha=4.0, transpose_Y=True)
    np.testing.assert_array_equal(results(program([product], x=[2, 2]), x=X)[0], X @ X / 2)


# Exports whose faults show only on a path that a run need not take.


def test_a_fault_in_an_arm_is_a_limit():
    def misfit(s, x, c):
        return s.if_else(c, lambda: s("reshape2", x, shape=[5]), lambda: x)

    with pytest.raises(pirtool.UnsupportedError, match="if it takes this branch"):
        pirtool.translate(
            pirtool.Program(script_case(misfit, x=floats(2), c=setting([False], "bool")).model())
        )


def test_an_input_that_a_loop_retypes_is_a_limit():
    def retyped(s, x, n):
        limit = s("less_than", x, s.constant(0, "float32"))
        with s.repeat(n):
            s.set(x, n)
        return limit

    with pytest.raises(pirtool.UnsupportedError, match="overwrites its input 'x'"):
        pirtool.translate(pirtool.Program(script_case(retyped, x=ints(1), n=setting([0], "int64")).model()))


# An embedding table that is saved as selected rows.


def saved_by_rows(folder, numbers):
    lookup = op("lookup_table", "y", W="table", Ids="ids")
    source = program([lookup], ids={"shape": [-1, 1], "dtype": "int64"}, table={"value": [[0.0, 0.0]] * 8})
    pirtool.save(source, folder / "dense.pdmodel")
    desc = new_program_desc().FromString((folder / "dense.pdmodel").read_bytes())
    (model := folder / "model").mkdir()
    (model / "__model__").write_bytes(with_selected_rows(desc))
    record = b"".join(pdiparams.encode({"table": X}))[12:]  # without the version and the LoD
    (model / "table").write_bytes(struct.pack("<IQ2qq", 0, 2, *numbers, 8) + record)
    return model


def with_selected_rows(desc):
    (table,) = (variable for variable in desc.blocks[0].vars if variable.name == "table")
    table.type.type = VAR_NUMBERS["selected_rows"]
    table.type.selected_rows.CopyFrom(table.type.lod_tensor.tensor)
    table.type.ClearField("lod_tensor")
    return desc.SerializeToString()


def test_selected_rows_become_a_dense_table(tmp_path):
    pirtool.save(saved_by_rows(tmp_path, [6, 2]), tmp_path / "a.json")
    np.testing.assert_array_equal(results(tmp_path / "a.json", ids=np.int64([[2], [6]]))[0], X[::-1])


def test_a_table_of_hashed_ids_is_refused(tmp_path):
    with pytest.raises(pirtool.UnsupportedError, match="a dense table for these 2 rows"):
        pirtool.load(saved_by_rows(tmp_path, [2**40, 2]))


def test_damaged_rows_are_refused(tmp_path):
    with pytest.raises(pirtool.InputError, match="holds no selected rows"):
        pirtool.load(saved_by_rows(tmp_path, [-1, 2]))
