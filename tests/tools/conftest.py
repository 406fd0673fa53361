import io

import pytest

from goldless.cli import main


@pytest.fixture
def press(monkeypatch, capsys):
    def run(folder, keys, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        capsys.readouterr()
        assert main(["label", str(folder)]) == status
        return "".join(capsys.readouterr())

    return run
