import numpy as np
import pytest


@pytest.fixture
def decode(pixtally, tmp_path):
    """Pixtally's pixels for a file in the test's folder."""

    def run(name, *options, **keywords):
        pixtally("convert", name, "-o", "decoded.npy", *options, **keywords)
        return np.load(tmp_path / "decoded.npy")

    return run


@pytest.fixture
def refuse(pixtally, tmp_path):
    """Checks that a file of these bytes is refused by name, with no output. Gives the message."""

    def run(data, *options, output="out.tif", **keywords):
        (tmp_path / "bad").write_bytes(data)
        before = set(tmp_path.iterdir())
        done = pixtally("convert", "bad", "-o", output, *options, status=2, **keywords)
        assert "bad: " in done.stderr and not done.stdout
        assert set(tmp_path.iterdir()) == before
        return done.stderr

    return run


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
