"""Handlers of a game's own events."""

import gc


def test_a_lambda_handler_outlives_a_collection_until_it_is_removed(game):
    heard = []
    remove = game.on("ring", lambda *values: heard.append(values))
    gc.collect()
    game.emit("ring", 1, 2)
    remove()
    game.emit("ring", 3)
    assert heard == [(1, 2)]


def test_a_handler_for_one_entity_hears_only_of_it(game):
    heard, (one, other) = [], (game.spawn(), game.spawn())
    game.on("hit", lambda *values: heard.append(values), one)
    game.emit("hit", other, one)
    game.emit("hit", one, other)
    assert heard == [(one, other)]
