from importlib.metadata import version


def test_it_prints_its_version(qafast):
    status, out, _ = qafast("--version")
    assert (status, out) == (0, f"{version('qafast')}\n")
