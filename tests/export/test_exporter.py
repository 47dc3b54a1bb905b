import shutil

import onnx
import pytest
from support import PAIRS, ROOT

from qafast import ModelError, OptionError, Reader
from qafast_export import exporter
from qafast_train.compute import Compute
from qafast_train.request import Request
from qafast_train.trainer import Budget, train


def size(path):
    return path.stat().st_size


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    request = Request([tiny.data], folder, str(tiny.recipe), vectors=str(tiny.vectors))
    train(request, Budget(steps=3), compute=Compute.choose("cpu", 1, "eager"))
    return folder


@pytest.fixture(scope="module")
def model(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    exporter.export_run(run, folder)
    return folder


def test_a_model_folder_holds_no_path_of_the_machine_that_made_it(model, run):
    for path in model.iterdir():
        assert str(ROOT).encode() not in path.read_bytes()
        assert str(run.parent).encode() not in path.read_bytes()


def test_a_graph_that_differs_from_pytorch_is_not_written(run, model, tmp_path, monkeypatch):
    graph = onnx.load(model / "model.onnx")
    for weight in graph.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) == 2:
            scaled = onnx.numpy_helper.to_array(weight) * 1.05
            weight.CopyFrom(onnx.numpy_helper.from_array(scaled, weight.name))
    monkeypatch.setattr(exporter, "build_graph", lambda *_: graph.SerializeToString())
    with pytest.raises(ModelError, match="differs from PyTorch"):
        exporter.export_run(run, tmp_path / "new" / "model")
    assert list(tmp_path.iterdir()) == []


def test_exporting_again_keeps_the_users_other_files(run, model, tmp_path, monkeypatch):
    monkeypatch.setattr(exporter, "build_graph", lambda *_: (model / "model.onnx").read_bytes())
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    exporter.export_run(run, folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert Reader(folder).threshold == 0.5


def test_half_precision_halves_the_files_and_keeps_the_scores(run, model, tmp_path):
    exporter.export_run(run, tmp_path, half=True)
    assert size(tmp_path / "weights.safetensors") < 0.6 * size(model / "weights.safetensors")
    saved = size(model / "model.onnx") - size(tmp_path / "model.onnx")
    assert saved > 0.35 * size(model / "weights.safetensors")
    half, full = ([p.no_answer_score for p in Reader(m).predict(PAIRS)] for m in (tmp_path, model))
    assert half == pytest.approx(full, abs=1e-3)


def test_a_folder_of_other_files_is_left_alone(run, tmp_path):
    (tmp_path / "model.onnx").write_text("mine")
    with pytest.raises(OptionError, match="not a model folder"):
        exporter.export_run(run, tmp_path)


@pytest.mark.parametrize("name", ["checkpoint.pt", "run.json", "vectors.npy", "vocabulary.json"])
def test_a_damaged_run_is_named(run, tmp_path, name):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / name).write_bytes((copy / name).read_bytes()[:-40])
    with pytest.raises(ModelError, match=f"{name}.*damaged"):
        exporter.export_run(copy, tmp_path / "model")


def test_a_run_given_as_a_model_points_to_export(run):
    with pytest.raises(ModelError, match="qafast export"):
        Reader(run)
