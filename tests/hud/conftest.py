import pytest

from engine.app.app import runtime_of


@pytest.fixture
def game(game):
    game.resize((640, 480))
    return game


@pytest.fixture
def rect(game):
    """Give a function that returns an entity's rectangle in points, or None if it is not shown."""

    def rect_of(entity):
        game.step()
        layout = runtime_of(game).hud_layout
        placed = layout.find(entity)
        return placed and tuple(it / layout.display.pixel_ratio for it in placed.rect)

    return rect_of
