from support import run_examples


def test_the_python_examples_run_and_their_assertions_hold():
    run_examples("python.md")
