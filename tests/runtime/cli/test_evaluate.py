import json

import pytest
from support import EXAMPLE, WHO, write_lines, write_squad


def test_a_missing_prediction_is_wrong_and_is_counted(qafast, tmp_path):
    golds = {"half": [{"text": "Ada Quill"}], "lost": [{"text": "1804"}], "none": [], "gone": []}
    questions = [{"id": id, "question": WHO, "answers": gold} for id, gold in golds.items()]
    (tmp_path / "p.json").write_text(json.dumps({"half": "Ada Rudd", "none": "", "extra": "x"}))
    source = write_squad(tmp_path / "dev.json", questions)
    _, out, err = qafast(
        "evaluate", "--input", source, "--predictions", tmp_path / "p.json", "--json"
    )
    assert json.loads(out) == {
        **{"not_in_text": 0, "ambiguous": 0},
        **{"exact": 25, "f1": 37.5, "total": 4, "avna": 50, "missing": 2, "unreadable": 0},
        **{"HasAns_exact": 0, "HasAns_f1": 25, "HasAns_total": 2},
        **{"NoAns_exact": 50, "NoAns_f1": 50, "NoAns_total": 2},
    }
    assert "missing, and counted as wrong: 2" in err


@pytest.mark.parametrize("name", ["p.json", "p.jsonl", "p.csv", "p.txt"])
def test_every_form_of_predictions_scores_as_the_model_does(qafast, tmp_path, name):
    qafast("predict", "--input", EXAMPLE, "--output", tmp_path / name)
    scored = qafast("evaluate", "--input", EXAMPLE, "--predictions", tmp_path / name, "--json")
    direct = json.loads(qafast("evaluate", "--input", EXAMPLE, "--json").out)
    assert json.loads(scored.out).items() <= direct.items()
    assert direct["best_f1"] >= direct["f1"] > 50


def test_a_file_without_labels_is_not_scored_as_unanswerable(qafast, tmp_path):
    source = write_lines(tmp_path / "rows.jsonl", [{"question": WHO, "context": "Ada"}])
    status, out, err = qafast("evaluate", "--input", source)
    assert (status, out) == (1, "")
    assert 'no "answers" or "answer" field' in err
