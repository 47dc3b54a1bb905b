import json
import shutil

import onnxruntime
import pytest
from support import MILL, PAIRS, WHO, assert_same

from qafast import DeviceError, ModelError, OptionError, Reader
from qafast.engine.folder import BUNDLED, DATA_FILES
from qafast.engine.session import GPU_SWAP

HAS_CUDA = "CUDAExecutionProvider" in onnxruntime.get_available_providers()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "qanet", tmp_path / "copy")


def test_a_copied_folder_stands_alone(folder):
    assert Reader(folder).ask(WHO, MILL).answer.text == "Ada Quill"


def test_the_bundled_models_share_one_table_of_vectors():
    assert len(list(BUNDLED.glob("*/vectors.npy"))) == 1
    assert Reader("bidaf").ask(WHO, MILL).answer.text == "Ada Quill"
    assert Reader(BUNDLED / "bidaf").ask(WHO, MILL).answer.text == "Ada Quill"


@pytest.mark.parametrize("name", [*DATA_FILES["words"], "model.json"])
def test_a_damaged_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ModelError, match=f"{name}: damaged"):
        Reader(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=name):
        Reader(folder)


def test_a_newer_format_is_refused_as_such(folder):
    (folder / "model.json").write_text(json.dumps({"format": 99, "something": "else"}))
    with pytest.raises(ModelError, match="has format 99"):
        Reader(folder)


def test_an_unknown_name_lists_the_bundled_models():
    with pytest.raises(ModelError, match=r"bundled model \(.*qanet"):
        Reader("qnet")


@pytest.mark.parametrize("option", [{"device": "tpu"}, {"threads": 0}, {"model": 3}], ids=str)
def test_a_bad_option_is_named(option):
    with pytest.raises(OptionError, match=next(iter(option))):
        Reader(**option)


@pytest.mark.skipif(HAS_CUDA, reason="needs the CPU build of ONNX Runtime")
def test_cuda_without_the_gpu_package_fails_and_says_how_to_get_it():
    with pytest.raises(DeviceError) as raised:
        Reader(device="cuda")
    assert GPU_SWAP in str(raised.value)


@pytest.mark.skipif(not HAS_CUDA, reason="needs a GPU and onnxruntime-gpu")
@pytest.mark.parametrize("name", ["qanet", "bidaf"])
def test_cuda_gives_the_answers_of_the_cpu(name):
    assert_same(Reader(name, device="cuda").predict(PAIRS), Reader(name).predict(PAIRS))
