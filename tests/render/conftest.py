import pytest


@pytest.fixture
def glsl(tmp_path):
    """Writes a shader, and returns its path."""

    def write(text, name="mine.glsl"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
