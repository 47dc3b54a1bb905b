import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qafast import OptionError, QAFastError
from qafast_bench import suite
from qafast_bench.compare import __main__ as compare
from qafast_bench.compare.comparison import Comparison
from qafast_bench.compare.overlap import overlap_answer
from qafast_bench.processes import in_processes
from qafast_train.recipe import built_in_recipes, load_recipe

PUBLISHED = Path(__file__).parents[2] / "docs" / "results"


def test_it_trains_scores_and_tabulates_and_then_trains_no_more(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(suite, "ROUND_SECONDS", 0)
    monkeypatch.setattr(compare, "TIMED_ROUNDS", 1)
    runs, results = tmp_path / "runs", tmp_path / "results"
    recipe = Path(shutil.copy(tiny.shrunk("bidaf"), tmp_path))

    def run(*more):
        files = "--input", tiny.data, "--dev", tiny.data, "--output", runs, "--results", results
        options = "--recipe", recipe, "--minutes", 0.02, *files, *more
        return CliRunner().invoke(compare.app, list(map(str, options)), catch_exceptions=False)

    run("--no-table")
    stored = (results / "tiny-bidaf.json").read_text()
    outcome = json.loads(stored)
    assert outcome["curve"][-1]["minutes"] >= 0.02
    assert outcome["curve"][-1]["span_f1"] == pytest.approx(outcome["scores"]["span_f1"])
    assert (results / "learning.png").read_bytes().startswith(b"\x89PNG")

    shutil.rmtree(runs)
    table = run().stdout
    assert f"| tiny-bidaf | {outcome['scores']['exact']:.1f} |" in table
    assert (results / "table.md").read_text() == table
    assert (results / "tiny-bidaf.json").read_text() == stored
    with pytest.raises(OptionError, match="other files, minutes or settings"):
        run("--minutes", 1)
    recipe.write_text(recipe.read_text().replace("clip = 2.0", "clip = 1.0"))
    with pytest.raises(OptionError, match="other files, minutes or settings"):
        run()


@pytest.mark.parametrize("recipe", [name for name in built_in_recipes() if name != "qanet-focus"])
def test_a_published_result_is_of_the_recipe_as_it_stands(recipe, tmp_path):
    hashes = json.loads((PUBLISHED / "qanet.json").read_text())["sha256"]
    comparison = Comparison(tmp_path, hashes, tmp_path, tmp_path, PUBLISHED, 30)
    assert comparison.stored(recipe).recipe == recipe


def test_a_job_that_fails_is_named_and_costs_no_other_its_result():
    found = []
    with pytest.raises(QAFastError, match=r'qnaet failed: no recipe "qnaet"'):
        found.extend(in_processes(load_recipe, ["qnaet", "rnet"], 1))
    assert found == [load_recipe("rnet")]


@pytest.mark.parametrize(
    ("question", "answer"), [("Who built the mill?", "Ada Quill"), ("Why is it so?", "")]
)
def test_word_overlap_takes_the_new_words_beside_the_questions(question, answer):
    context = "Tom Rudd, a drover, died there in the long cold winter. Ada Quill built the mill."
    assert overlap_answer(question, context) == answer
