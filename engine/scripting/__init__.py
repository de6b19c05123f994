"""The services that a game's own code runs on: levels, events, coroutines and tweens."""
