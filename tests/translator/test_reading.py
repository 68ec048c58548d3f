"""Every format, as Paddle and as people write it, and what is said of files that cannot be read."""

import json
import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, parsed, write
from tests.sample_checks import assert_same

SHORT = """\
# y = x * 0.001 + 2
vars:
  x: {shape: [-1, 2], dtype: float32}
ops:
  - type: scale
    inputs: {X: [x]}
    outputs: {Out: [y]}
    attrs: {scale: 0.001, bias: 2.0, bias_after_scale: true}
feed: [x]
fetch: [y]
"""
X = np.float32([[1000, -3000]])


def fails(path, message, **keywords):
    with pytest.raises(pirtool.InputError) as caught:
        pirtool.load(path, **keywords)
    assert message in str(caught.value)
    assert Path(str(keywords.get("params", path))).stem in str(caught.value)


@pytest.mark.parametrize("case", sorted(path.name for path in (FIXTURES / "paddle").iterdir()))
@pytest.mark.parametrize("suffix", [None, ".json", ".pdmodel", ".yaml", ".pir"])
def test_files_saved_by_paddle_give_paddles_answers_in_every_format(case, suffix, tmp_path):
    folder = FIXTURES / "paddle" / case
    program = pirtool.load(folder)
    if suffix:
        pirtool.save(program, tmp_path / f"copy{suffix}")
    outputs = pirtool.run(tmp_path / "copy" if suffix else program, folder / "inputs.npz")
    assert_same(list(outputs.values()), list(np.load(folder / "expected.npz").values()), case)
    assert list(outputs) == program.outputs


SAVED_OTHERWISE = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "leading blank lines": lambda text: b"\n\n" + text.encode(),
}


@pytest.mark.parametrize("how", SAVED_OTHERWISE)
@pytest.mark.parametrize("format", ["yaml", "legacy-json", "json", "pir"])
def test_text_as_people_save_it(how, format, tmp_path):
    pirtool.save(parsed(SHORT), tmp_path / "clean", format=format)
    (path := tmp_path / "模型 é.TXT").write_bytes(SAVED_OTHERWISE[how]((tmp_path / "clean").read_text()))
    np.testing.assert_allclose(pirtool.run(path, {"x": X})["y"], [[3, -1]], rtol=1e-6)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.001,", "1e-3,"),
        ("0.001,", "'0.001',"),
        ("2.0,", "2,"),
        ("true", "yes"),
        ("true", "1"),
        ("[-1, 2]", "[null, 2.0]"),
        ("float32", "5"),
        ("[x]", "x"),
        ("feed: [x]\nfetch: [y]\n", ""),
        ("attrs: {", "attrs: {<<: {scale: 7}, use_mkldnn: false, "),
        ("# y", "---\n# y"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    np.testing.assert_allclose(
        pirtool.run(parsed(SHORT.replace(old, new)), {"x": X})["y"], [[3, -1]], rtol=1e-6
    )


@pytest.mark.parametrize(
    "name", ["no", "on", "1", "1.0", "010", "true", "输入", "inputs", "feed", "file", "a b"]
)
@pytest.mark.parametrize("suffix", [".yaml", ".json", ".pdmodel", ".pir"])
def test_any_word_can_name_a_variable(name, suffix, tmp_path):
    program = parsed(SHORT.replace("[x]", f"[{name}]").replace("  x:", f"  {name}:"))
    pirtool.save(program, tmp_path / f"m{suffix}")
    np.testing.assert_allclose(pirtool.run(tmp_path / "m", {name: X})["y"], [[3, -1]], rtol=1e-6)


ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 40))
NESTED_BLOCKS = {"blocks": [{"parent": i - 1} for i in range(80)]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"# nothing\n", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (pickle.dumps({"w": 1}), "this is a pickle"),
        ((FIXTURES / "paddle/rnn/model.pdmodel").read_bytes()[:900], "cut short"),
        ((FIXTURES / "paddle/loop_pir/model.json").read_bytes()[:900], "cut short"),
        ((FIXTURES / "paddle/rnn/model.pdiparams").read_bytes(), "weights file"),
        (b"Global:\n  model_name: x\n", "not a Paddle program"),
        (b"ops: []\nvars: {}\nops: []\n", "line 3: key 'ops' is repeated"),
        (b'{"ops": [],\n "ops": []}', "line 2: key 'ops' is repeated"),
        (b"ops:\n  - type: [relu\n", "line 3: not valid YAML"),
        (b"ops: []\n# caf\xe9\n", "line 2: the text is not UTF-8"),
        (b"ops: !!python/object:os.system []\n", "not allowed"),
        (b"ops: []\nfetsh: [x]\n", "did you mean 'fetch'"),
        (b"vars: {x: {dtype: flaot32}}", "did you mean 'float32'"),
        (b"vars: {w: {shape: [3], value: [1, 2]}}", "value has shape [2]"),
        (b"vars: {w: {dtype: int32, value: [1.5]}}", "value must be"),
        (b"version: 2\nops: []", "newer pirtool"),
        (b"ops: " + b"[" * 150, "nested more than 100"),
        (b'{"ops": ' + b"[" * 100_000, "nested too deeply"),
        (ALIAS_BOMB.encode(), "aliases expand"),
        (b"ops: &a [*a]", "refers to itself"),
        (b"blocks: [{ops: [{type: while, attrs: {sub_block: 0}}]}]", "contains itself"),
        (b"blocks: [{}, {parent: 1}]", "contains itself"),
        (b"ops: [{type: while, attrs: {sub_block: 3}}]", "does not exist"),
        (json.dumps(NESTED_BLOCKS).encode(), "nested more than 64"),
        (b'{"base_code": {"version": 9}}', "version 9"),
        (b'{"base_code": {"version": 1}, "program": {}}', "'regions' is missing"),
        (b"pir 1\n(%0) = pd_op.relu (%x) : (tensor<f32>)", "line 2: %x is used before its definition"),
        (b"pir 1\n\n(%0) = pd_op.relu () : (tensor<f31>)", "line 3: unknown element type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_get_their_cause(data, message, tmp_path):
    (path := tmp_path / "bad.pdmodel").write_bytes(data)
    fails(path, message)


def records(*arrays):
    """Weights, encoded here from the format's description and not by pirtool."""
    data = b""
    for array in map(np.float32, arrays):
        descriptor = b"\x08\x05" + b"".join(bytes([0x10, size]) for size in array.shape)
        data += struct.pack("<IQIi", 0, 0, 0, len(descriptor)) + descriptor + array.tobytes()
    return data


@pytest.fixture
def weighted(tmp_path):
    """x * w_10 + w_2, where sorting by code point puts w_10 first."""
    ops = [op("elementwise_mul", "h", X="x", Y="w_10"), op("elementwise_add", "y", X="h", Y="w_2")]
    parameter = {"shape": [2], "persistable": True}
    return write(tmp_path / "m.json", ops, x=[2], w_2=parameter, w_10=parameter)


def result(path, **keywords):
    return pirtool.run(pirtool.load(path, **keywords), {"x": np.float32([1, 2])})["y"].tolist()


def test_weights_are_in_code_point_order(weighted):
    weighted.with_suffix(".pdiparams").write_bytes(records([3, 4], [10, 20]))
    assert result(weighted) == [13, 28]


def test_weights_from_an_npz(weighted, tmp_path):
    np.savez(tmp_path / "w.npz", w_2=np.float32([10, 20]), w_10=np.float32([3, 4]))
    assert result(weighted, params=tmp_path / "w.npz") == [13, 28]


@pytest.mark.parametrize("files", [{"w_10": [[3, 4]], "w_2": [[10, 20]]}, {"any name": [[3, 4], [10, 20]]}])
def test_paddle_1_folders(weighted, files, tmp_path):
    with pytest.warns(pirtool.PirtoolWarning, match="no weights"):
        pirtool.save(weighted, tmp_path / "old/__model__", format="pdmodel")
    for name, arrays in files.items():
        (tmp_path / "old" / name).write_bytes(records(*arrays))
    assert result(tmp_path / "old") == [13, 28]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (records([3, 4]), "holds 1 tensors, and the program has 2"),
        (records([3, 4], [1, 2, 3]), "'w_2' is float32[3] in the file and float32[2] in the program"),
        (records([3, 4], [10, 20])[:-2], "cut short"),
        (
            struct.pack("<IQIi", 0, 0, 0, 9) + b"\x08\x05\x10\x80\x80\x80\x80\x80\x20",
            "needs 4,398,046,511,104 bytes",
        ),
        (b"not weights at all, but long enough", "no valid header"),
        (pickle.dumps({"w": 1}, protocol=2), "no array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_weights_that_do_not_fit(weighted, data, message, tmp_path):
    (tmp_path / "other.bin").write_bytes(data)
    fails(weighted, message, params=tmp_path / "other.bin")


def test_an_npz_is_never_unpickled(weighted, tmp_path):
    np.savez(tmp_path / "w.npz", w_2=np.array([{}], object))
    fails(weighted, "dtype object", params=tmp_path / "w.npz")


@pytest.mark.parametrize("name", ["../secret", "/secret", "..\\secret"])
def test_a_parameter_name_cannot_leave_the_folder(name, tmp_path):
    path = write(
        tmp_path / "a/m.json", [op("relu", "y", X=name)], **{name: {"shape": [1], "persistable": True}}
    )
    (tmp_path / "secret").write_bytes(records([1]))
    with pytest.raises(pirtool.InputError, match="outside the model's folder"):
        pirtool.load(path, params=tmp_path / "a")


def test_files_beside_a_model_are_not_taken_for_it(tmp_path):
    shutil.copy(FIXTURES / "paddle/loop_pir/model.json", tmp_path / "inference.json")
    (tmp_path / "inference.yml").write_text(
        "Global:\n  model_name: x\nPreProcess:\n  transform_ops:\n  - a: 1\n"
    )
    (tmp_path / "config.json").write_text('{"ops": 3, "base_code": {"magic": "pir"}}')
    assert pirtool.load(tmp_path).ir == pirtool.load(tmp_path / "inference").ir == "pir"
    shutil.copy(FIXTURES / "loop.yaml", tmp_path)
    fails(tmp_path, "several programs")


def test_paddle_3_names_in_protobuf_text():
    text = (FIXTURES / "paddle/text/prog.pbtxt").read_text()
    renamed = text.replace("LOD_TENSOR", "DENSE_TENSOR").replace("lod_tensor", "dense_tensor")
    assert str(parsed(renamed)) == str(parsed(text))


def test_a_damaged_note_of_origin_is_passed_over(tmp_path):
    pirtool.save(FIXTURES / "branch.yaml", path := tmp_path / "m.json")
    text = path.read_text()
    assert '["wave"]' in text
    path.write_text(text.replace('["wave"]', "[[]]"))
    assert "pd_op.sin" in str(pirtool.load(path))
