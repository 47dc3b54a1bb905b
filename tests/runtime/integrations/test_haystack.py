import pytest
from haystack import Document, Pipeline
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.document_stores.in_memory import InMemoryDocumentStore
from support import MILL, PASSAGES, WHO

from qafast.integrations.haystack import QAFastReader


@pytest.fixture(scope="module")
def search():
    store = InMemoryDocumentStore()
    store.write_documents(
        [Document(content=text, meta={"title": t}) for t, text in PASSAGES.items()]
    )
    search = Pipeline()
    search.add_component("retriever", InMemoryBM25Retriever(store, top_k=4))
    search.add_component("reader", QAFastReader(["qanet", "bidaf"], top_k=2))
    search.connect("retriever.documents", "reader.documents")
    return search


def test_it_answers_behind_a_retriever(search):
    best, second = search.run({"query": "Who built Harwick Mill?"})["reader"]["answers"]
    assert (best.data, best.document.meta["title"]) == ("Ada Quill", "Harwick Mill")
    assert best.document.content[best.document_offset.start : best.document_offset.end] == best.data
    assert best.score > second.score


def test_a_saved_pipeline_loads_and_answers_the_same(search):
    again = Pipeline.loads(search.dumps(), allowed_modules=["qafast.*"])
    asked = {"query": "Who built Harwick Mill?"}
    assert again.run(asked) == search.run(asked)


@pytest.mark.parametrize("texts", [[], [None], [PASSAGES["Inflation"]]], ids=range(3))
def test_no_answer_is_one_answer_without_data(texts):
    (none,) = QAFastReader().run(WHO, [Document(content=t) for t in texts], top_k=3)["answers"]
    assert (none.data, none.document) == (None, None)


def test_a_document_without_text_does_not_shift_the_others():
    documents = [Document(), Document(content=MILL)]
    assert QAFastReader().run(WHO, documents)["answers"][0].document is documents[1]
