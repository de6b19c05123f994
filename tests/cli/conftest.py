import pytest

from engine.cli import commands


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in this process, which is quick, and return its status and standard error."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (commands.main(arguments), capsys.readouterr().err)
