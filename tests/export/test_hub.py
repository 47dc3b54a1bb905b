"""Exporting Hugging Face models, and running the result."""

import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD, EXAMPLE, MILL, PAIRS, WHO, assert_same, filler, run_without, spans
from tiny_hub import KINDS, save_model

from qafast import ModelError, Reader, pipeline
from qafast.engine.family import Chunk, Job
from qafast.engine.folder import DATA_FILES
from qafast_bench import suite
from qafast_export.hub import exporter
from qafast_export.hub.exporter import export_hub_model

SOME = [*PAIRS[::7], (WHO, MILL), (WHO, "Ada"), ("Why " * 90, MILL)]


@pytest.fixture(scope="module")
def exported(subword_folder):
    return Reader(subword_folder, threshold=1)


@pytest.mark.parametrize("architecture", KINDS)
def test_the_best_span_and_its_score_are_those_of_transformers(architecture, tmp_path):
    source = save_model(tmp_path / "source", architecture)
    assert export_hub_model(source, tmp_path / "out") < 1e-3
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(source)
    side = int(architecture != "xlnet")
    pair = tokenizer(
        *[WHO, MILL][:: 1 if side else -1], return_token_type_ids=True, return_tensors="pt"
    )
    if architecture == "distilbert":
        del pair["token_type_ids"]
    output, inside = model(**pair), torch.tensor([s == side for s in pair.sequence_ids()])
    allowed = inside | (pair["input_ids"][0] == tokenizer.cls_token_id)
    start, end = (
        logits[0].masked_fill(~allowed, -torch.inf).softmax(0) * inside
        for logits in (output.start_logits, output.end_logits)
    )
    scores = start.outer(end).triu().tril(14)
    first, last = divmod(scores.argmax().item(), len(scores))
    found = pipeline(model=tmp_path / "out")(WHO, MILL, align_to_words=False)
    assert found["score"] == pytest.approx(scores.max().item(), abs=1e-4)
    assert (
        found["answer"]
        == MILL[pair.token_to_chars(first).start : pair.token_to_chars(last).end].strip()
    )
    assert Reader(tmp_path / "out", threshold=1).ask(WHO, filler(300)).answer


def test_it_runs_without_torch_transformers_or_spacy(subword_folder):
    arguments = "predict", "--input", EXAMPLE, "--model", subword_folder, "--threshold", 1
    done = run_without("torch transformers onnx spacy", "qafast", *arguments)
    assert all(json.loads(done.stdout).values()), done.stderr


def test_a_model_with_no_span_head_is_refused(qafast, tmp_path):
    source = save_model(tmp_path / "source", "bert", head=False)
    outcome = qafast("export", source, "--output", tmp_path / "out")
    assert outcome.status == 1
    assert "no span head" in outcome.err
    assert list(tmp_path.iterdir()) == [tmp_path / "source"]


def test_a_models_own_code_is_never_run(qafast, hub_model, tmp_path):
    source = shutil.copytree(hub_model, tmp_path / "source")
    (source / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForQuestionAnswering": "own.Model"}
    (source / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    assert "cannot be loaded" in qafast("export", source, "--output", tmp_path / "out").err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("lost", "cause"), [("tokenizer*", "tokenizer"), ("*.safetensors", "cannot be loaded")]
)
def test_a_folder_that_lacks_a_part_is_refused(qafast, tmp_path, lost, cause):
    source = Path(save_model(tmp_path / "source", "bert"))
    for path in source.glob(lost):
        path.unlink()
    assert cause in qafast("export", source, "--output", tmp_path / "out").err


def test_damaged_weights_are_refused(qafast, hub_model, tmp_path):
    source = shutil.copytree(hub_model, tmp_path / "source")
    (source / "model.safetensors").write_bytes(b"x" * 100)
    assert "cannot be loaded" in qafast("export", source, "--output", tmp_path / "out").err


def test_a_graph_that_differs_from_pytorch_is_not_written(hub_model, tmp_path, monkeypatch):
    monkeypatch.setattr(exporter, "TOLERANCE", -1)
    with pytest.raises(ModelError, match="differs from PyTorch"):
        export_hub_model(hub_model, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_int8_answers_are_the_same_alone_and_in_any_batch(qafast, hub_model, tmp_path):
    assert qafast("export", hub_model, "--output", tmp_path, "--int8").status == 0
    assert b"MatMulInteger" in (tmp_path / "model.onnx").read_bytes()
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1
    reader = Reader(tmp_path, threads=2)
    alone = [reader.ask(*pair) for pair in SOME]
    assert list(Reader(tmp_path, threads=1).predict(SOME[::-1])) == alone[::-1]


def test_a_folder_of_links_loads(subword_folder, tmp_path):
    (tmp_path / "links").mkdir()
    for number, path in enumerate(subword_folder.iterdir()):
        (tmp_path / "links" / path.name).symlink_to(shutil.copy(path, tmp_path / str(number)))
    assert Reader(tmp_path / "links", threshold=1).ask(WHO, MILL).answer


@pytest.mark.parametrize("name", DATA_FILES["subwords"])
def test_a_damaged_file_is_named(subword_folder, tmp_path, name):
    folder = shutil.copytree(subword_folder, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ModelError, match=f"{name}: damaged"):
        Reader(folder)


@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=25).map("".join))
def test_offsets_index_the_context_and_leave_out_white_space(exported, context):
    prediction = exported.ask(f"{context}?"[-50:], context, top_k=15)
    assert 0 <= prediction.no_answer_score <= 1
    assert len({*spans(prediction)}) == len(prediction.candidates)
    for answer in prediction.candidates:
        assert context[answer.start : answer.end] == answer.text
        assert answer.text == answer.text.strip().strip("\u200b\ufeff") != ""
        assert 0 <= answer.score <= 1


@pytest.mark.parametrize("words", [1, 150, 160, 2000])
def test_every_word_lies_in_some_window(exported, words):
    text = " ".join(filler(words).split()[:words])
    tasks = exported.members[0].family.plan(Chunk([Job(WHO, [text])]))
    offsets = {(*pair,) for task in tasks for window in task().windows for pair in window.offsets}
    read = {place for start, end in offsets for place in range(start, end)}
    assert read == {place for place, mark in enumerate(text) if mark != " "}


def test_the_first_k_spans_are_the_same_for_any_k(exported):
    many = exported.ask(WHO, filler(400), top_k=40).candidates
    for k in (1, 7):
        assert exported.ask(WHO, filler(400), top_k=k).candidates == many[:k]


def test_threads_and_a_pickled_copy_get_the_same_answers(exported):
    expected = list(pickle.loads(pickle.dumps(exported)).predict(SOME))
    with ThreadPoolExecutor(8) as pool:
        assert_same(pool.map(lambda pair: exported.ask(*pair), SOME), expected)


def test_a_forked_child_answers_and_ends(subword_folder):
    script = f"""
import os, sys, qafast
reader = qafast.Reader({str(subword_folder)!r}, threads=4)
expected = reader.ask({WHO!r}, {MILL!r})
if os.fork() == 0:
    sys.exit(7 if reader.ask({WHO!r}, {MILL!r}) == expected else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 7


@pytest.mark.parametrize("rule", ["average", "max", "vote"])
def test_it_joins_ensembles(exported, subword_folder, rule):
    twice = Reader([subword_folder] * 2, ensemble=rule, threshold=1)
    assert list(map(spans, twice.predict(SOME))) == list(map(spans, exported.predict(SOME)))
    mixed = Reader(["qanet", "bidaf", subword_folder], ensemble=rule, threshold=1)
    assert "Ada Quill" in [
        a.text for a in mixed.ask(WHO, f"{filler(300)} {MILL}", top_k=9).candidates
    ]


def test_models_with_equal_lengths_and_other_tokenizers_meet_on_characters(
    subword_folder, tmp_path
):
    export_hub_model(save_model(tmp_path / "source", "distilbert"), tmp_path / "out")
    both = Reader([subword_folder, tmp_path / "out"], threshold=1)
    assert all(prediction.answer for prediction in both.predict(SOME))


def test_bench_times_it(qafast, subword_folder, monkeypatch):
    monkeypatch.setattr(suite, "ROUND_SECONDS", 0)
    options = "--input", EXAMPLE, "--rounds", 1, "--kernels", "eager", "--json"
    row = json.loads(qafast("bench", "--model", subword_folder, *options).out)["rows"][0]
    assert min(row["questions_per_s"], row["parameters"]) > 0
    assert row["train_examples_per_s"] is None
