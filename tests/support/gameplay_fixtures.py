"""Fixtures for the tests that play a game and look at no picture."""

import pytest

from engine import Collider


@pytest.fixture
def game(game):
    """A game whose window is minimised: it plays as usual, and spends no time on drawing."""
    game.resize((0, 0))
    return game


@pytest.fixture
def ground(game):
    """A solid floor at y = 0."""
    return game.spawn("plane", Collider(), scale=100)
