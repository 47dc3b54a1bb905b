import json
import shutil

import pytest
from typer.testing import CliRunner

from qafast import InputError, OptionError, Reader
from qafast.formats.gold import Gold
from qafast.scoring.evaluation import evaluate_model
from qafast_bench import split
from qafast_bench.experiments import __main__ as command
from qafast_bench.experiments import lab
from qafast_bench.experiments.design import Arm, System, systems
from qafast_bench.experiments.findings import table
from qafast_train.compute import Compute


def test_it_augments_trains_and_scores_and_then_does_only_what_is_missing(
    tiny, marian, tmp_path, monkeypatch
):
    monkeypatch.setattr(Compute, "fusing_may_pay", False)
    output = tmp_path / "lab"

    def run(*more):
        data = "--input", tiny.data, "--dev", tiny.data, "--vectors", tiny.vectors
        size = "--recipe", tiny.recipe, "--epochs", 2, "--seeds", 1, "--threads", 1
        languages = "--language", "it", "--language", "fr", *marian, "--device", "cpu"
        options = *data, *size, *languages, "--output", output, *more
        return CliRunner().invoke(command.app, list(map(str, options)), catch_exceptions=False)

    with pytest.raises(InputError, match="neither a GloVe"):  # which must not spoil the folder
        run("--vectors", "typo")
    printed = run().stdout
    results = json.loads((output / "experiments.json").read_text())
    scores = {name: seeds[0] for name, seeds in results["scores"].items()}
    kept = results["translations"]["fr"]["kept"]
    examples = [scores[name]["examples"] for name in ("plain", "mix", "bt-fr", "bt-fr+it")]
    assert examples == [2 * (18 + new) for new in (0, 12, kept, 2 * kept)]
    reader = Reader([output / f"bt-{code}-seed0" / "model" for code in ("fr", "it")])
    f1 = evaluate_model(tiny.data, reader).scores["f1"]
    assert f"| average of bt-fr, bt-it | {f1:.1f} |" in printed
    assert "| vote of plain, mix, bt-fr, bt-it |" in printed

    shutil.rmtree(output / "mix-seed0" / "model")
    monkeypatch.setattr(lab, "backtranslate_file", None)
    monkeypatch.setattr(lab, "build_pack", None)
    settings = json.loads((output / "settings.json").read_text())
    del settings["recipe"]["teaching"]  # an optional table, which a folder may lack
    (output / "settings.json").write_text(json.dumps(settings))
    assert run().stdout == printed
    with pytest.raises(OptionError, match="these differ: questions"):
        run("--questions", 5)
    with pytest.raises(OptionError, match="these differ: recipe"):
        run("--recipe", "bidaf")


def test_the_pooled_model_trains_as_long_as_the_ensemble_that_it_meets():
    pooled, ensemble = systems("all-for-one", ["de", "fr", "it"])
    assert pooled.members[0].turns == sum(arm.turns for arm in ensemble.members) == 3
    with pytest.raises(OptionError, match="two languages"):
        systems("all-for-one", ["fr"])


def test_a_table_gives_the_mean_and_each_seed():
    seeds = [{"f1": 60, "exact": 50, "examples": 1000}, {"f1": 63, "exact": 51, "examples": 2000}]
    text = table({System((Arm(languages=("fr",)),)): seeds}, {"fr": 41.26})
    assert text.endswith("| bt-fr | 61.5 | 60.0, 63.0 | 50.5 |  |  |  | 1,500 | 41.3 |\n")


def test_the_official_dev_file_splits_into_the_reports_halves(squad, tmp_path, monkeypatch):
    def content(path):
        return [(r.id, r.title, r.question, r.context, r.labels) for r in Gold(path)]

    source = squad.resolve()
    monkeypatch.chdir(tmp_path)
    split.split(source / "dev-v2.0.json")
    for name in "dev-tune.json", "dev-test.json":
        assert content(tmp_path / name) == content(source / name)
