"""Defines pytest's fixtures for a game. Installing Gloam registers them."""

from collections.abc import Iterator

import pytest

from engine.testing import MockGL, MockWorld, PuppetApp
from engine.testing.puppet import PictureUpdatingApp

_SIZE = (640, 360)


def pytest_addoption(parser: pytest.Parser) -> None:
    help_text = "write the reference pictures that assert_picture compares with"
    parser.getgroup("gloam").addoption("--update-pictures", action="store_true", help=help_text)


@pytest.fixture
def mock_app() -> Iterator[PuppetApp]:
    """Give a 640x360 PuppetApp on a MockGL. It needs no display and no GL library."""
    with PuppetApp(_SIZE, gl=MockGL()) as app:
        yield app


@pytest.fixture
def headless_app(request: pytest.FixtureRequest) -> Iterator[PuppetApp]:
    """Give a 640x360 PuppetApp that really draws. It needs a GL driver, but no display."""
    kind = PictureUpdatingApp if request.config.getoption("--update-pictures") else PuppetApp
    with kind(_SIZE, headless=True) as app:
        yield app


@pytest.fixture
def mock_world() -> Iterator[MockWorld]:
    """Give a 640x360 MockWorld, in which to run one system at a time."""
    with MockWorld(_SIZE) as world:
        yield world
