"""The fused kernels, against plain references. `pytest -n 0 --benchmark-enable` times them."""

import ctypes
import mmap
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch._dynamo.utils import counters
from torch.nn import functional as F

from qafast_train.compute import Compute
from qafast_train.kernels.choice import choose_kernels
from qafast_train.kernels.eager import EAGER
from qafast_train.kernels.fused import FUSED
from qafast_train.layers.dropout import Dropout
from qafast_train.layers.encoder import EncoderBlock
from qafast_train.layers.masking import Mask

CPU = Compute(torch.device("cpu"), 1, bf16=False, kernels="eager", cuda_graphs=False)
gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
every_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
both_forms = pytest.mark.parametrize("form", [EAGER, FUSED], ids=["eager", "fused"])
both_types = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=["fp32", "bf16"])
WIDTHS = 32, 96, 100, 112


@pytest.fixture(autouse=True)
def as_in_training():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(before)


def plain_softmax(scores, bias):
    masked = (bias < 0) & (bias == 0).any(3, keepdim=True)
    return scores.masked_fill(masked, -torch.inf).softmax(3)


def plain_convolution(x, keep, scale, shift, taps):
    x = (x - x.mean(2, True)) / (x.var(2, correction=0, keepdim=True) + 1e-5).sqrt()
    x = ((x * scale + shift) * keep).mT
    return F.conv1d(x, taps[:, 0], padding="same", groups=len(taps)).mT


def mask_of(lengths, device):
    return Mask.of((torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(device))


def softmax_inputs(lengths, dtype, device="cpu", heads=2, spread=2):
    shape = len(lengths), heads, max(lengths), max(lengths)
    scores = (spread * torch.randn(shape, device=device)).to(dtype)
    return scores.requires_grad_(), mask_of(lengths, device).bias[:, None]


def convolution_inputs(lengths, dtype, device="cpu", hidden=32, width=5):
    x = torch.randn(len(lengths), max(lengths), hidden, device=device).to(dtype)
    shapes = (hidden,), (hidden,), (hidden, 1, 1, width)
    weights = (torch.nn.Parameter(torch.randn(shape, device=device)) for shape in shapes)
    return x.requires_grad_(), mask_of(lengths, device).keep, *weights


def there_and_back(kernel, inputs, gradient):
    output = kernel(*inputs)
    trained = [tensor for tensor in inputs if tensor.requires_grad]
    return output, *torch.autograd.grad(output, trained, gradient.to(output.dtype))


def assert_matches(kernel, reference, inputs, tolerance):
    gradient = torch.randn_like(inputs[0])
    exact = [tensor.detach().double().requires_grad_(tensor.requires_grad) for tensor in inputs]
    found = there_and_back(kernel, inputs, gradient)
    assert found[0].dtype == inputs[0].dtype
    for ours, theirs in zip(found, there_and_back(reference, exact, gradient), strict=True):
        assert (ours - theirs).abs().max() <= tolerance * max(1, theirs.abs().max())


@every_device
@both_forms
@both_types
@pytest.mark.parametrize(("lengths", "spread"), [([37, 1, 20], 2), ([9], 2), ([16, 3], 200)])
def test_the_softmax_matches_its_reference(form, dtype, device, lengths, spread):
    inputs = softmax_inputs(lengths, dtype, device, spread=spread)
    assert_matches(form.softmax, plain_softmax, inputs, 1e-5 if dtype == torch.float32 else 2e-2)
    assert not (form.softmax(*inputs) * (inputs[1] < 0)).any()


@every_device
@both_forms
def test_a_fully_masked_row_comes_out_as_if_unmasked(form, device):
    # Adding the mask's -10,000 rounds such a row's scores to a thousandth.
    inputs = softmax_inputs([37, 0, 20], torch.float32, device)
    assert_matches(form.softmax, plain_softmax, inputs, 1e-3)


@every_device
@both_forms
@both_types
@pytest.mark.parametrize("lengths", [[37, 0, 20], [9], [2, 1]])
def test_the_convolution_matches_its_reference(form, dtype, device, lengths):
    inputs = convolution_inputs(lengths, dtype, device)
    tolerance = 1e-5 if dtype == torch.float32 and device == "cpu" else 3e-2  # cuDNN uses TF32
    assert_matches(form.convolution, plain_convolution, inputs, tolerance)


def before_a_wall(tensor):
    """A copy that ends where an unreadable page starts, so that a read past its end crashes."""
    wall = -(-tensor.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, wall + mmap.PAGESIZE)
    copy = torch.frombuffer(
        memory, dtype=tensor.dtype, count=tensor.numel(), offset=wall - tensor.nbytes
    )
    address = ctypes.c_void_p(copy.data_ptr() + copy.nbytes)
    assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = copy.view(tensor.shape).copy_(tensor.detach())
    return copy.detach().requires_grad_(tensor.requires_grad)


@pytest.mark.skipif(os.name != "posix", reason="needs mprotect")
@both_types
@pytest.mark.parametrize(
    ("name", "hidden"), [("softmax", 0), *(("convolution", n) for n in WIDTHS)]
)
def test_no_kernel_reads_past_the_end_of_a_tensor(name, hidden, dtype):
    if name == "softmax":
        inputs = softmax_inputs([20, 37], dtype)
    else:
        inputs = convolution_inputs([20, 37], dtype, hidden=hidden)
    kernel, gradient = getattr(FUSED, name), torch.randn_like(inputs[0])
    expected = there_and_back(kernel, inputs, gradient)
    found = there_and_back(kernel, list(map(before_a_wall, inputs)), before_a_wall(gradient))
    torch.testing.assert_close(found, expected)


@every_device
def test_new_sizes_run_compiled_and_compile_nothing_more(device):
    def run(lengths):
        for kernel, make in zip(FUSED, (softmax_inputs, convolution_inputs), strict=True):
            inputs = make(lengths, torch.float32, device)
            there_and_back(kernel, inputs, torch.ones_like(inputs[0]))

    run([145] * 23)
    compiled = counters["stats"]["unique_graphs"]
    for rows in 1, 2, 5, 32, 40:
        for length in 2, 5, 16, 32, 40, 257:
            run([length] * rows)
    assert counters["stats"]["unique_graphs"] == compiled > 0
    with torch.profiler.profile() as profile:
        run([77] * 7)
    ran = {event.name for event in profile.events()}
    assert not ran & {"aten::exp", "aten::softmax", "aten::layer_norm"}


def test_threads_that_share_a_kernel_compile_nothing_more():
    inputs = convolution_inputs([9, 4], torch.float32)
    expected = FUSED.convolution(*inputs)
    compiled, interval = counters["stats"]["unique_graphs"], sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with replace(CPU, threads=4).workers() as pool:
            outputs = list(pool.map(lambda _: FUSED.convolution(*inputs), range(2000)))
    finally:
        sys.setswitchinterval(interval)
    assert counters["stats"]["unique_graphs"] == compiled
    assert all(torch.equal(output, expected) for output in outputs)


@pytest.mark.parametrize(
    ("kernels", "threads", "fused"),
    [
        ("auto", 1, {"SelfAttention"}),
        ("auto", 2, set()),
        ("fused", 2, {"SelfAttention", "SeparableConvolution"}),
        ("eager", 1, set()),
    ],
)
def test_on_a_cpu_in_fp32_auto_fuses_the_softmax_of_a_lone_worker(kernels, threads, fused):
    block = EncoderBlock(32, 1, 5, 2, 32, Dropout(0))
    chosen = choose_kernels(block, replace(CPU, kernels=kernels, threads=threads))
    assert {type(m).__name__ for m in block.layers[:2] if m.kernels is FUSED} == fused
    assert chosen == ("fused" if fused else "eager")


def test_with_no_compiler_training_says_so_once_and_runs_eager(tiny, tmp_path):
    arguments = tiny.train(tmp_path / "run", "--max-steps", 3, "--kernels", "auto")
    settings = {"CXX": str(tmp_path / "none"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-m", "qafast", *map(str, arguments)],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("needs a C++ compiler") == 1
    assert "with eager kernels" in done.stderr
    assert "step 3" in done.stderr


# Rows, length, heads and width of a typical shard of each recipe.
SHARDS = {"qanet": (24, 144, 2, 96), "qanet-paper": (16, 145, 8, 128)}


@every_device
@both_forms
@both_types
@pytest.mark.parametrize("recipe", SHARDS)
@pytest.mark.parametrize("name", EAGER._fields)
def test_speed(benchmark, name, recipe, dtype, form, device):
    rows, length, heads, hidden = SHARDS[recipe]
    lengths = [length - row % 16 for row in range(rows)]
    if name == "softmax":
        inputs = softmax_inputs(lengths, dtype, device, heads)
    else:
        inputs = convolution_inputs(lengths, dtype, device, hidden if benchmark.enabled else 32)
    gradient = torch.randn_like(inputs[0])

    def run():
        output, *_ = there_and_back(getattr(form, name), inputs, gradient)
        if device == "cuda":
            torch.cuda.synchronize()
        return output

    run()
    benchmark.group = f"{name}, {recipe}, {dtype}, {device}"
    torch.testing.assert_close(benchmark(run), getattr(EAGER, name)(*inputs), atol=0.2, rtol=0.05)
