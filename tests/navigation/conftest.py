from gameplay_fixtures import game, ground  # noqa: F401
