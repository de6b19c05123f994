import os
import subprocess
import sys

import pytest


@pytest.fixture
def gloam(tmp_path):
    """Runs the command in an empty folder, with no display."""

    def gloam(*arguments, **environment):
        outer = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
        command = [sys.executable, "-m", "engine", *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=outer | environment,
            capture_output=True,
            text=True,
            timeout=200,
        )

    return gloam
