"""What the tests need from the machine that they run on: the checkout, tools and symbolic links."""

import contextlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def skip_or_fail(reason):
    """Skip a test that lacks a tool. Fail it in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pyglet_source(path):
    """Return the text of one of pyglet's files, which may be for another operating system."""
    return (Path(find_spec("pyglet").origin).parent / path).read_text("utf-8")


def make_link(path, target):
    """Make a symbolic link, or skip the test: Windows needs a privilege, and Wine makes none."""
    with contextlib.suppress(OSError if sys.platform == "win32" else ()):
        path.symlink_to(target, (path.parent / target).is_dir())
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
    return path
