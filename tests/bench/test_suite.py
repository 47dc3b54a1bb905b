import json
from statistics import median

import pytest
from rich.console import Console
from support import EXAMPLE, PAIRS, RECORDS, run_bare, run_without, write_lines

from qafast_bench import suite
from qafast_bench.plot import plot_speed
from qafast_bench.report import report
from qafast_bench.workload import SAMPLE, load_workload, stretched
from qafast_train.models.build import build_model
from qafast_train.recipe import load_recipe


@pytest.fixture(scope="module", autouse=True)
def short_rounds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(suite, "ROUND_SECONDS", 0)
        yield


@pytest.fixture(scope="module")
def result():
    return suite.bench(questions=6, rounds=1, kernels="eager")


def test_with_no_options_it_times_both_pairs_on_its_own_sample(result):
    found = [(row.model, row.trained, row.f1 is not None) for row in result.rows]
    assert found == [
        ("qanet", True, True),
        ("bidaf", True, True),
        ("qanet-paper", False, False),
        ("bidaf-char", False, False),
    ]
    rival = result.rows[1]
    for row in result.rows:
        model = build_model(load_recipe({"qanet": "qanet-focus"}.get(row.model, row.model)), 300)
        assert row.parameters == sum(weight.numel() for weight in model.parameters())
        assert row.ratio_to_bidaf == row.questions_per_s / rival.questions_per_s
        assert row.train_ratio_to_bidaf == row.train_examples_per_s / rival.train_examples_per_s
        assert row.p50_ms <= row.p99_ms
        assert row.torch_rounds == [row.torch_questions_per_s]


def test_the_table_marks_random_weights_and_gives_both_verdicts(result):
    console = Console(width=80, record=True)
    console.print(report(result))
    text = " ".join(console.export_text().split())
    assert text.count("(random") == 4
    assert f"qanet against bidaf: {result.rows[0].train_ratio_to_bidaf:.2f}x in training" in text
    assert "qanet-paper against bidaf-char:" in text
    assert "built-in sample" in text


def test_the_plot_says_which_f1_it_shows_and_a_name_stays_text(result, tmp_path, monkeypatch):
    plot_speed(result, tmp_path / "speed.svg")
    assert "F1 on its dev file" in (tmp_path / "speed.svg").read_text()
    monkeypatch.setattr(result, "input", r"$\frac$.json")
    plot_speed(result, tmp_path / "speed.svg")
    assert r"F1 on $\frac$.json" in (tmp_path / "speed.svg").read_text()


def test_a_users_recipe_is_timed_eager_and_fused_on_a_file_without_labels(qafast, tiny, tmp_path):
    rows = [{"question": question, "context": context} for question, context in PAIRS[:6]]
    options = "--input", write_lines(tmp_path / "r.jsonl", rows), "--rounds", 2, "--json"
    options += "--threads", 1
    out = qafast("bench", "--model", tiny.recipe, *options, "--plot", tmp_path / "p.PNG").out
    mine, rival = json.loads(out)["rows"]
    rates = [median(mine[f"train_{kernels}_rounds"]) for kernels in ("eager", "fused")]
    assert mine["train_examples_per_s"] == max(rates)
    assert (mine["trained"], rival["f1"], rival["train_fused_rounds"]) == (False, None, [])
    assert (tmp_path / "p.PNG").read_bytes().startswith(b"\x89PNG")


def test_without_torch_it_times_inference_and_names_the_extra():
    done = run_without("torch", "qafast", "bench", "--input", EXAMPLE, "--rounds", 1, "--json")
    found = json.loads(done.stdout)
    assert [(row["model"], row["train_examples_per_s"]) for row in found["rows"]] == [
        ("qanet", None),
        ("bidaf", None),
    ]
    assert all(row["rounds"] and row["p50_rounds"] for row in found["rows"])
    assert '".[bench]"' in found["notes"][0]
    assert '"bench" extra' in run_without("torch", "qafast", "bench", "--model", "rnet").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "qnaet"], "qnaet: not a model folder, a TOML recipe or one of bidaf,"),
        (["--plot", "speed.txt"], "must end in one of .png"),
    ],
)
def test_a_mistake_is_named_before_any_timing(qafast, options, message):
    status, _, err = qafast("bench", *options)
    assert (status, message in err, "Round" in err) == (1, True, False)


def test_models_alone_are_timed_with_only_torch_and_numpy(qafast, tiny, tmp_path):
    qafast("pack", "--input", tiny.data, "--output", tmp_path / "pack")
    options = "--model", tiny.recipe, "--rounds", 1, "--kernels", "eager", "--json"
    mine, rival = json.loads(run_bare("qafast_bench", tmp_path / "pack", *options).stdout)["rows"]
    assert rival["model"] == "bidaf"
    assert mine["train_ratio_to_bidaf"] == mine["rounds"]["eager"][0] / rival["rounds"]["eager"][0]


def test_one_workload_shares_passages_and_the_other_does_not():
    workload = load_workload(SAMPLE, 12)
    assert (len(workload.shared), len({r.context for r in workload.shared})) == (12, 2)
    assert len(workload.distinct) == len({r.context for r in workload.distinct}) == 12


def test_copies_of_the_sample_share_no_passage():
    assert len({r.context for r in stretched(RECORDS, 3)}) == 3 * len({r.context for r in RECORDS})


def test_an_ensemble_gets_a_row_after_its_members(qafast, monkeypatch):
    monkeypatch.setattr(suite, "find_spec", lambda name: None)
    options = "--model", "qanet", "--ensemble", "max", "--questions", 6, "--rounds", 1, "--json"
    first, second, both = json.loads(qafast("bench", *options, "--model", "bidaf").out)["rows"]
    assert both["model"] == "max of qanet, bidaf"
    assert both["parameters"] == first["parameters"] + second["parameters"]
    assert both["f1"] > 50
    assert "two or more" in qafast("bench", *options).err
