"""The page at /, in Chromium, from an app that is mounted and has a key."""

import pytest
from fastapi import FastAPI
from playwright.sync_api import expect
from serving import serving
from support import MILL, PASSAGES, WHO

from qafast.integrations.server import create_app


@pytest.fixture(scope="module")
def site(reader):
    app = FastAPI()
    app.mount("/locked", create_app(reader, api_key="sesame"))
    app.mount("/", create_app(reader))
    expect.set_options(timeout=60_000)
    with serving(app) as client:
        yield str(client.base_url)


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page


def ask(page, question, passage):
    page.get_by_label("Passage").fill(passage)
    page.get_by_label("Question").fill(question)
    page.get_by_role("button", name="Ask").click()


def test_it_marks_the_answer_keeps_text_as_text_and_loads_nothing_from_outside(page, site):
    requests, passage = [], f"😀😀 <script>alert(1)</script> <b>Note</b>.\n{MILL}"
    page.on("request", lambda request: requests.append(request.url))
    page.goto(site)
    ask(page, WHO, passage)
    expect(page.locator("mark")).to_have_text("Ada Quill")
    expect(page.get_by_role("status")).to_contain_text("Ada Quill score 0.")
    assert page.locator("#marked").text_content() == passage
    assert page.locator("#marked *").count() == 1
    assert all(url.startswith(site) for url in requests)


def test_the_model_may_abstain_and_an_error_is_shown(page, site):
    page.goto(site)
    ask(page, WHO, PASSAGES["Inflation"])
    expect(page.get_by_role("status")).to_contain_text("No answer")
    ask(page, " ", MILL)
    expect(page.get_by_role("status")).to_have_text("Error: the question is blank")


def test_it_asks_for_a_key_where_one_is_needed(page, site):
    page.goto(f"{site}/locked/")
    expect(page.get_by_label("Key")).to_be_hidden()
    ask(page, WHO, MILL)
    page.get_by_label("Key").fill("sesame")
    ask(page, WHO, MILL)
    expect(page.locator("mark")).to_have_text("Ada Quill")
