"""Training on a GPU, and on a machine that has only torch and numpy."""

import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from support import run_bare

from qafast_train import feeding
from qafast_train.compute import Compute
from qafast_train.feeding import Feeder
from qafast_train.gradients import Gradients, losses
from qafast_train.learner import Learner
from qafast_train.models.build import build_model
from qafast_train.packing import build_pack
from qafast_train.recipe import built_in_recipes, load_recipe
from qafast_train.run import Run
from qafast_train.sampling import Sampler, divide
from qafast_train.targets import Targets
from qafast_train.vectors import build_vocabulary

gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
every_recipe = pytest.mark.parametrize("name", built_in_recipes())
CPU = Compute(torch.device("cpu"), 1, bf16=False, kernels="eager", cuda_graphs=False)


def prepare(tiny, name, compute):
    recipe, pack = load_recipe(str(tiny.shrunk(name))), build_pack([tiny.data])
    feeder = Feeder(pack, build_vocabulary(str(tiny.vectors), pack, 200), recipe, compute)
    groups = Sampler(pack, recipe, [1], 0).epoch(0)[0]
    return recipe, build_model(recipe, 16), feeder.shards(groups, [0])


def gradients(model, shards, compute):
    with compute.workers() as pool:
        loss = Gradients(model.to(compute.device).train(), compute, pool)(shards)
    return [loss.cpu(), *(p.grad.cpu() for p in model.parameters() if p.requires_grad)]


@every_recipe
def test_forward_and_backward_read_no_value(tiny, name):
    """Tensors on the meta device have none, so whatever would make a GPU wait raises here."""
    _, model, (shard,) = prepare(tiny, name, CPU)
    batch = type(shard.batch)(*(tensor.to("meta") for tensor in shard.batch))
    losses(
        model.to("meta").train()(batch), Targets(*(t.to("meta") for t in shard.targets))
    ).sum().backward()
    assert all(p.grad.is_meta for p in model.parameters() if p.requires_grad)


@every_recipe
def test_a_gpus_coarse_padding_changes_no_gradient(tiny, name, monkeypatch):
    _, model, fine = prepare(tiny, name, CPU)
    monkeypatch.setattr(feeding, "_ON_CPU", feeding._ON_GPU)
    _, _, coarse = prepare(tiny, name, CPU)
    assert len(coarse[0].batch.ranks) > len(fine[0].batch.ranks)
    torch.testing.assert_close(gradients(model, coarse, CPU), gradients(model, fine, CPU))


@pytest.mark.parametrize("name", ["qanet", "bidaf"])
def test_shards_add_up_to_the_whole_batch(tiny, name):
    _, model, whole = prepare(tiny, name, CPU)
    _, _, parts = prepare(tiny, name, replace(CPU, threads=3))
    assert len(parts) == 3
    torch.testing.assert_close(gradients(model, parts, CPU), gradients(model, whole, CPU))


def test_a_pack_trains_with_only_torch_and_numpy(qafast, tiny, tmp_path):
    pack, run = tmp_path / "tiny.pack", tmp_path / "run"
    qafast("pack", "--input", tiny.data, "--output", pack)
    options = "--output", run, "--recipe", tiny.recipe, "--max-steps", 3, "--kernels", "eager"
    done = run_bare("qafast_train", pack, *options)
    assert done.returncode == 0, done.stderr
    assert Run(run).load().progress.step == 3

    # Back on a machine with the tokenizer, the same limit scores the run and trains no more.
    assert qafast("train", "--input", pack, "--dev", tiny.data, *options).status == 0
    assert Run(run).load().progress.dev_step == 3


def test_a_labelled_file_in_place_of_the_pack_is_named(tiny):
    command = [sys.executable, "-m", "qafast_train", tiny.data]
    err = subprocess.run(command, capture_output=True, text=True).stderr
    assert err == f"qafast: {tiny.data}: not a pack, or a damaged one; qafast pack makes one\n"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_refused(qafast, tiny, tmp_path):
    assert Compute.choose().device.type == "cpu"
    assert "finds no CUDA device" in qafast(*tiny.train(tmp_path, "--device", "cuda")).err


@gpu
@pytest.mark.parametrize("name", ["qanet", "bidaf"])
def test_a_gpu_is_chosen_and_fits_a_small_set(qafast, tiny, tmp_path, name):
    options = "--recipe", tiny.shrunk(name), "--max-steps", 150, "--dev", tiny.data
    err = qafast(*tiny.train(tmp_path, *options, "--device", "auto", "--kernels", "auto")).err
    assert torch.cuda.get_device_name() in err
    assert "exact 100.00" in err.splitlines()[-1]


@gpu
@pytest.mark.parametrize("kernels", ["eager", "fused"])
@every_recipe
def test_a_step_on_a_gpu_never_waits_for_it(tiny, name, kernels):
    compute = Compute.choose("cuda", 1, kernels)
    recipe, model, shards = prepare(tiny, name, compute)
    assert all(tensor.is_pinned() for tensor in shards[0].batch)
    with compute.workers() as pool:
        learner = Learner(model, recipe.training, compute, pool)
        for number in range(4):  # past the capture of its graph
            learner.step(shards, number, 0.5)
        torch.cuda.set_sync_debug_mode("error")
        try:
            loss = learner.step(shards, 4, 0.5)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite().all()


@gpu
@pytest.mark.parametrize("name", ["qanet", "bidaf", "bidaf-coattn", "rnet"])
def test_a_gpu_gives_the_cpus_gradients(tiny, name):
    compute = replace(Compute.choose("cuda", 1, "eager"), bf16=False)
    expected = gradients(*prepare(tiny, name, CPU)[1:], CPU)
    torch.testing.assert_close(
        gradients(*prepare(tiny, name, compute)[1:], compute), expected, atol=2e-3, rtol=2e-2
    )


@gpu
@pytest.mark.parametrize("name", ["qanet", "bidaf", "qanet-wide"])
def test_cuda_graphs_follow_each_new_batch_and_seed(tiny, name):
    compute = replace(Compute.choose("cuda", 1, "eager"), bf16=False)
    recipe, pack = load_recipe(name), build_pack([tiny.data])
    feeder = Feeder(pack, build_vocabulary(str(tiny.vectors), pack, 200), recipe, compute)
    groups = [group for batch in Sampler(pack, recipe, [3], 0).epoch(0) for group in batch]
    batches = [
        batch for pair in zip(divide(groups, 4), divide(groups, 3), strict=False) for batch in pair
    ]
    model = build_model(recipe, 16).cuda().train()
    with compute.workers() as pool:
        replayed, plain = (
            Gradients(model, replace(compute, cuda_graphs=on), pool) for on in (True, False)
        )
        for seed, batch in enumerate(batches):
            shards = feeder.shards(batch, [seed])
            torch.testing.assert_close(replayed(shards), plain(shards), atol=1e-3, rtol=1e-3)
