import json

import pytest
from support import EXAMPLE, MILL, WHO, write_lines

from qafast_bench.workload import SAMPLE

NASTY = (
    '</p></script><script>document.title="hacked"</script><img src=x onerror=alert(1)>{{ 7 }}"\''
)


@pytest.fixture
def report(qafast, browser, tmp_path):
    """Opens a report. A request for anything but the page, or an error in it, fails the test."""
    path, page, faults = tmp_path / "report.html", browser.new_page(), []
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))

    def run(*options):
        out = qafast("evaluate", "--report", path, "--json", *options).out
        page.goto(path.as_uri())
        return page, json.loads(out)

    yield run
    page.close()
    assert faults == []


def files(tmp_path, cases):
    rows = [{"question": WHO, "context": MILL, **row} for row, _ in cases]
    answers = [{"id": n, "answer": answer} for n, (_, answer) in enumerate(cases)]
    source, given = (
        write_lines(tmp_path / "in.jsonl", rows),
        write_lines(tmp_path / "p.jsonl", answers),
    )
    return "--input", source, "--predictions", given


def test_a_models_page_has_its_scores_both_plots_and_every_error(report):
    page, scores = report("--input", SAMPLE)
    figures = [f"{scores[key]:.1f}" for key in ("exact", "f1", "avna")]
    assert page.locator("tbody tr").first.locator("td").all_text_contents()[1:] == figures
    assert page.locator("article").count() == round(scores["total"] * (1 - scores["exact"] / 100))
    assert page.locator("svg").count() == 2
    curve = page.locator("polyline").first.get_attribute("points").split()
    best = [page.locator("#best").get_attribute(name) for name in ("cx", "cy")]
    assert ",".join(best) in curve
    assert float(best[1]) == min(float(point.split(",")[1]) for point in curve)


def test_the_errors_can_be_filtered_and_their_spans_are_marked(report, tmp_path):
    cases = [
        ({"answer": "Ada Quill", "title": "Mills"}, "by Ada Quill"),
        ({"answer": "1804", "title": "Mills", "question": "When was it?"}, ""),
        *[({"answer": "", "title": "Dams"}, "mill")] * 60,
    ]
    page, _ = report(*files(tmp_path, cases))
    shown = page.locator("article:not([hidden])")
    assert shown.count() == 50
    page.click("#more")
    assert shown.count() == 62
    page.select_option("[name=article]", "Mills")
    assert page.text_content("#count") == "2 of 62"
    page.select_option("[name=kind]", "too much")
    assert shown.locator("mark.gold").all_text_contents() == ["Ada Quill"]
    assert "".join(shown.locator("mark.predicted").all_text_contents()) == "by Ada Quill"
    page.select_option("[name=kind]", "")
    page.fill("input", "WAS IT")
    assert shown.locator("h3").all_text_contents() == ["When was it?"]
    page.select_option("[name=word]", "who")
    assert shown.count() == 0


def test_markup_in_any_field_stays_text(report, tmp_path):
    row = {"question": NASTY, "context": f"{NASTY} and {NASTY}", "title": NASTY, "answer": NASTY}
    page, _ = report(*files(tmp_path, [(row, "<script>document")]))
    assert page.title() == "p.jsonl on in.jsonl"
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.text_content(".context") == row["context"]
    page.select_option("[name=article]", NASTY)
    assert page.locator("article:not([hidden]) h3").all_text_contents() == [NASTY]


@pytest.mark.parametrize(("name", "plots"), [("p.json", 0), ("p.jsonl", 1), ("p.csv", 1)])
def test_a_file_of_predictions_gets_the_plots_that_it_has_scores_for(qafast, tmp_path, name, plots):
    qafast("predict", "--input", EXAMPLE, "--output", tmp_path / name)
    page = tmp_path / "report.html"
    qafast("evaluate", "--input", EXAMPLE, "--predictions", tmp_path / name, "--report", page)
    assert page.read_text().count("<svg") == plots


def test_the_terminal_shows_the_main_tables(qafast, tmp_path):
    out = qafast("evaluate", *files(tmp_path, [({"answer": "Ada Quill"}, "Ada Quill in 1804")])).out
    lines = {" ".join(line.split()) for line in out.splitlines()}
    assert {"who 1 0.0 66.7 100.0", "2 1 0.0 66.7 100.0", "too much 1 100.0"} <= lines


def test_a_report_overwrites_no_input_and_says_when_its_list_is_cut(qafast, tmp_path, monkeypatch):
    options = files(tmp_path, [({"answer": ""}, "mill")] * 3)
    assert "is an input" in qafast("evaluate", *options, "--report", tmp_path / "p.jsonl").err
    monkeypatch.setattr("qafast.scoring.analysis.KEPT_ERRORS", 2)
    qafast("evaluate", *options, "--report", tmp_path / "report.html")
    assert "the first 2 of 3" in (tmp_path / "report.html").read_text()
