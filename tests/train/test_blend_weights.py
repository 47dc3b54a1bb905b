import subprocess
import sys

import torch
from safetensors.torch import load_file
from support import ROOT, write_lines

from qafast import Reader
from qafast_train.run import Run

SCRIPT = ROOT / "scripts" / "blend_weights.py"
START = ROOT / "tests" / "stored" / "model-1"


def test_it_writes_a_model_part_of_the_way_back_to_the_start(qafast, tiny, tmp_path):
    data, run, output = write_lines(tmp_path / "a.jsonl", tiny.rows), tmp_path / "r", tmp_path / "m"
    options = "--dev", data, "--max-steps", 2, "--threads", 1, "--kernels", "eager"
    assert qafast("train", "--init", START, "--input", data, "--output", run, *options).status == 0
    checkpoint = Run(run).load()
    checkpoint.best = {name: weight + 0.04 for name, weight in checkpoint.best.items()}
    Run(run).save(checkpoint)

    command = sys.executable, SCRIPT, run, "--share", "0.25", "--dev", data, "--output", output
    subprocess.run([*command, "--start", START, "--threshold", "0.6"], check=True)
    blended = load_file(output / "weights.safetensors")
    for name, first in load_file(START / "weights.safetensors").items():
        expected = 0.25 * first + 0.75 * checkpoint.best[name]
        torch.testing.assert_close(blended[name].float(), expected, rtol=1e-3, atol=1e-4)
    assert Reader(output).threshold == 0.6

    refused = subprocess.run([*command, "--start", "bidaf"], capture_output=True)
    assert b"has other layers" in refused.stderr
