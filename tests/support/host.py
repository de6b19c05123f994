"""What the tests need from the machine that they run on: the checkout, tools and symbolic links."""

import contextlib
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def skip_or_fail(reason):
    """Skip a test that lacks a tool. Fail it in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def make_link(path, target):
    """Make a symbolic link, or skip the test: Windows needs a privilege, and Wine makes none."""
    with contextlib.suppress(OSError if sys.platform == "win32" else ()):
        path.symlink_to(target, (path.parent / target).is_dir())
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
    return path
