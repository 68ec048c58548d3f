"""LoD in whole programs. The ops themselves are in the sample table."""

import json

import numpy as np
import pytest

import pirtool
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.ops.running.ragged import flattened, joined
from pirtool.translator.export import encode
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.targets.rewrites.lod import without_lod
from pirtool.translator.translation import as_pir
from tests.programs import FIXTURES, op, parsed, program
from tests.sample_checks import assert_same, reread, run
from tests.samples.sequence import DYNAMIC_RNN_SAMPLES, LABEL_SAMPLES, ROW_SAMPLES
from tests.sampling import recorded_answers

SENTENCES = FIXTURES / "sentences.yaml"
WORDS = np.array([[2], [0], [3], [1], [1]])
FEEDS = {"words": WORDS, "words.lod0": np.array([0, 3, 5])}
RAGGED = {"shape": [-1, 2], "lod_level": 1}
ROWS = np.arange(8, dtype="float32").reshape(4, 2)


def first_samples(*groups):
    """One valid sample of each op, with Paddle's answer."""
    for group in groups:
        for sample in {s.name: s for s in reversed(group) if not s.error}.values():
            yield pytest.param(sample, recorded_answers("sequence")[sample.key], id=sample.name)


def lists(outputs):
    return {name: array.tolist() for name, array in outputs.items()}


@pytest.mark.parametrize(
    ("sample", "want"),
    list(first_samples(ROW_SAMPLES, LABEL_SAMPLES, DYNAMIC_RNN_SAMPLES)),
)
def test_rows_and_offsets_as_plain_inputs_give_paddles_answer(sample, want):
    model = sample.model()
    plain = model.holding(without_lod(as_pir(model)))
    assert not uses_lod(plain.program)
    assert not any(type.lod_level for type in plain.input_types().values())
    feeds = {name: flattened(sample.feeds)[name] for name in plain.input_types()}
    outputs = joined(pirtool.run(pirtool.Program(plain), feeds))
    assert_same(list(outputs.values()), want, "without LoD")
    source = pirtool.run(pirtool.Program(model), flattened(sample.feeds), keep_lod=True)
    for name in plain.output_names()[len(outputs) :]:
        assert flattened(outputs)[name].tolist() == source[name].tolist()


@pytest.mark.parametrize(("sample", "want"), list(first_samples(ROW_SAMPLES, LABEL_SAMPLES)))
def test_inputs_are_found_ragged_in_a_file_that_does_not_say_so(sample, want):
    model = sample.model()
    as_paddle_saves_it = encode(model, "json").replace(b",[[]],0]", b",[],0]")
    again = reread(model, as_paddle_saves_it)
    assert_same(run(reread(model, encode(again, "json")), sample), want, "written again")


def test_paddle_3_gets_its_own_ops_and_the_same_inputs(tmp_path):
    pirtool.save(SENTENCES, tmp_path / "m.json")
    written = pirtool.load(tmp_path / "m.json")
    assert list(written.inputs) == ["words"]
    assert {"pd_op.gru", "pd_op.sequence_pool"} <= written.op_counts.keys()
    assert "pd_op.lod_reset" not in written.op_counts


@pytest.mark.parametrize("suffix", [".json", ".pdmodel", ".pir"])
def test_an_output_keeps_its_levels_through_translation(tmp_path, suffix):
    nested = {"shape": [-1, 1], "dtype": "int64", "lod_level": 2}
    erasing = pirtool.translate(program([op("sequence_erase", "y", X="x", tokens=[1])], x=nested))
    pirtool.save(erasing, path := tmp_path / f"m{suffix}")
    outputs = pirtool.run(path, {"x": WORDS, "x.lod0": [0, 1, 3], "x.lod1": [0, 1, 4, 5]}, keep_lod=True)
    assert lists(outputs) == {"y": [[2], [0], [3]], "y.lod0": [0, 1, 3], "y.lod1": [0, 1, 3, 3]}


def test_offsets_are_saved_only_when_asked_for(command):
    np.savez("in.npz", **FEEDS)
    for flag, names in (("", []), ("--keep-lod", ["states.lod0"])):
        command(f"run fixtures/sentences.yaml --feed in.npz -o out.npz {flag}")
        assert sorted(np.load("out.npz")) == ["scores", "states", *names]


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ({}, r"offsets of ragged inputs are missing \(words.lod0\)"),
        ({"words.lod0": [3, 2]}, "rise from 0 to 5, the number of rows of 'words'.*look like lengths"),
        ({"words.lod0": [0, 4, 3, 5]}, "rise from 0 to 5"),
        ({"words.lod0": [0.0, 5.0]}, "integer offsets"),
        ({"words.lod0": [[0, 5]]}, "must be a vector"),
        ({"words.lod1": [0, 5]}, "takes the offsets words.lod0"),
        ({"words.lod0": [0, 3], "words.lod1": [0, 3, 5]}, "0 to 2, the number of sequences in 'words.lod1'"),
    ],
)
def test_bad_offsets_are_named(offsets, message):
    with pytest.raises(pirtool.InputError, match=message):
        pirtool.run(SENTENCES, {"words": WORDS} | offsets)


def test_a_ragged_input_needs_no_offsets_if_nothing_reads_them():
    doubling = program([op("scale", "y", X="x", scale=2)], x=RAGGED)
    for each in (doubling, pirtool.translate(doubling)):
        assert lists(pirtool.run(each, {"x": ROWS})) == {"y": (2 * ROWS).tolist()}


def test_passes_do_not_cut_the_way_of_a_lod(tmp_path):
    """The composite of `selu` ends in a `where`, whose first operand has no LoD."""
    pooled = program([op("selu", "y", X="x"), op("sequence_pool", "z", X="y", pooltype="LAST")], x=RAGGED)
    pirtool.save(pooled, tmp_path / "m.json")
    feeds = {"x": ROWS, "x.lod0": [0, 1, 4]}
    optimized = pirtool.optimize(tmp_path / "m.json", ["decompose", "fold", "cse", "dce"])
    np.testing.assert_allclose(pirtool.run(optimized, feeds)["z"], 1.050701 * ROWS[[0, 3]], rtol=1e-6)


def test_programs_that_differ_only_in_the_lod_that_they_read_differ():
    def summing(first, second):
        ops = [op("elementwise_add", "y", X=first, Y=second), op("sequence_pool", "z", X="y", pooltype="SUM")]
        return program(ops, a=RAGGED | {"shape": [6, 2]}, b=RAGGED | {"shape": [6, 2]})

    assert pirtool.diff(summing("a", "b"), summing("b", "a")).verdict == "different"
    assert pirtool.diff(summing("a", "b")).verdict == "same"


def test_a_lod_that_only_one_path_gives_is_refused():
    body = {"parent": 0, "ops": [op("assign", "y", X="dense")]}
    branch = {"type": "conditional_block", "inputs": {"Cond": "flag"}, "outputs": {"Out": "y", "Scope": "s"}}
    branch["attrs"] = {"sub_block": 1, "is_scalar_condition": True}
    variables = {"x": RAGGED | {"dtype": "float32"}, "dense": {"shape": [-1, 2], "dtype": "float32"}}
    variables["flag"] = {"shape": [1], "dtype": "bool"}
    main = {"vars": variables, "ops": [op("assign", "y", X="x"), branch, op("sequence_pool", "z", X="y")]}
    with pytest.raises(pirtool.PirtoolError, match="has no LoD"):
        pirtool.translate(parsed(json.dumps({"blocks": [main, body], "fetch": ["z"]})))


def test_what_a_reader_gives_becomes_an_input(tmp_path):
    legacy = program(
        [op("sequence_pool", "y", X="x", pooltype="SUM")], x=RAGGED, label=[-1, 1]
    )._model.program
    legacy.feeds, main = [], legacy.blocks[0]
    main.vars |= {name: Variable(name, "reader", persistable=True) for name in ("queued", "buffered")}
    main.ops[:0] = [
        OpDesc("create_py_reader", {"blocking_queue": ["queue"]}, {"Out": ["queued"]}),
        OpDesc("create_double_buffer_reader", {"UnderlyingReader": ["queued"]}, {"Out": ["buffered"]}),
        OpDesc("read", {"Reader": ["buffered"]}, {"Out": ["x", "label"]}),
    ]
    (path := tmp_path / "m.pdmodel").write_bytes(write_binary(legacy))
    translated = pirtool.translate(path)
    assert list(translated.inputs) == ["x"]
    assert lists(pirtool.run(translated, {"x": ROWS, "x.lod0": [0, 1, 4]})) == {"y": [[0, 1], [12, 15]]}


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_the_lod_that_a_detection_op_gives_its_output_is_proved_kept(suffix, folder):
    levels = {"min_level": 2, "max_level": 3, "refer_level": 2, "refer_scale": 56}
    outputs = {"MultiFpnRois": ["a", "b"], "MultiLevelRoIsNum": ["m", "n"], "RestoreIndex": "order"}
    split = op("distribute_fpn_proposals", None, FpnRois="boxes", RoisNum="counts", **levels)
    source = program(
        [split | {"outputs": outputs}], ["a"], boxes=[6, 4], counts={"shape": [2], "dtype": "int32"}
    )
    pirtool.save(source, f"kept.{suffix}")
    assert pirtool.diff(source, f"kept.{suffix}", prove=True).verdict == "same"
