"""Using whatever the player is looking at."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine import App, HudText, Transform, Transforms
from harbour.messages import key_of

_REACH = 2.1  # metres


class Offer(NamedTuple):
    prompt: str
    act: Callable[[], object]
    radius: float  # how near its middle the player must look


class Hands:
    """It aims at spheres, not Colliders, so the game can also be played with no physics."""

    def __init__(self, app: App, prompt: HudText) -> None:
        self._app, self._prompt = app, prompt
        self._player = app.find("player")
        self._offers: dict[int, Offer] = {}
        self._in_hand: int | None = None
        self._regroup()
        app.input.bind("use", "e", "pad_x")
        app.input.on_press("use", self._use, "use")
        app.on("update", self._look)

    def offer(self, entity: int, prompt: str, act: Callable[[], object], radius: float) -> None:
        self._offers[entity] = Offer(prompt, act, radius)
        self._regroup()

    def withdraw(self, entity: int) -> None:
        del self._offers[entity]
        self._regroup()

    def _regroup(self) -> None:
        self._group, self._in_hand = Transforms(self._offers), None
        self._radii = np.array([offer.radius for offer in self._offers.values()])

    def _use(self) -> object:
        """A handler that returns a coroutine has it started."""
        if self._in_hand is None or self._app.paused:
            return None
        return self._offers[self._in_hand].act()

    def _look(self, dt: float) -> None:
        app, eye = self._app, self._app.get(self._player, Transform)
        ways = self._group.positions - np.array(eye.position)
        ahead = ways @ np.array(eye.forward)
        aside = np.linalg.norm(np.cross(ways, eye.forward), axis=1)
        near = np.flatnonzero((ahead > 0) & (ahead < _REACH) & (aside < self._radii))
        self._in_hand = None
        if len(near) and not app.paused:
            index = near[aside[near].argmin()]
            entity, length = list(self._offers)[index], float(np.linalg.norm(ways[index]))
            if not app.raycast(eye.position, ways[index], length, ignore=[self._player, entity]):
                self._in_hand = entity
        offer = None if self._in_hand is None else self._offers[self._in_hand]
        self._prompt.text = f"{key_of(app, 'use')}   {offer.prompt}" if offer else ""
