"""Lets the player use whatever they are looking at."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine import App, HudText, Transform, Transforms
from harbour.messages import key_of

_REACH = 2.1  # metres


class Offer(NamedTuple):
    """Something that the player can use: its prompt, and what using it does."""

    prompt: str
    act: Callable[[], object]
    radius: float  # how near its centre the player must look, in metres


class Hands:
    """Finds the usable entity that the player looks at, and shows its prompt.

    It aims at spheres and not at Colliders, so that the game can also be played with no physics.
    """

    def __init__(self, app: App, prompt: HudText) -> None:
        self._app, self._prompt = app, prompt
        self._player = app.find("player")
        self._offers: dict[int, Offer] = {}
        self._target: int | None = None
        self._regroup()
        app.input.bind("use", "e", "pad_x")
        app.input.on_press("use", self._use, "use")
        app.on("update", self._find_target)

    def offer(self, entity: int, prompt: str, act: Callable[[], object], radius: float) -> None:
        """Make an entity usable, or change what using it does."""
        self._offers[entity] = Offer(prompt, act, radius)
        self._regroup()

    def withdraw(self, entity: int) -> None:
        """Make an entity no longer usable."""
        del self._offers[entity]
        self._regroup()

    def _regroup(self) -> None:
        self._group, self._target = Transforms(self._offers), None
        self._radii = np.array([offer.radius for offer in self._offers.values()])

    def _use(self) -> object:
        """Run the target's action. If that returns a coroutine, the engine starts it."""
        if self._target is None or self._app.paused:
            return None
        return self._offers[self._target].act()

    def _find_target(self, dt: float) -> None:
        app, camera = self._app, self._app.get(self._player, Transform)
        offsets = self._group.positions - np.array(camera.position)
        ahead = offsets @ np.array(camera.forward)
        aside = np.linalg.norm(np.cross(offsets, camera.forward), axis=1)
        near = np.flatnonzero((ahead > 0) & (ahead < _REACH) & (aside < self._radii))
        self._target = None
        if len(near) and not app.paused:
            index = near[aside[near].argmin()]
            entity, length = list(self._offers)[index], float(np.linalg.norm(offsets[index]))
            if not app.raycast(
                camera.position, offsets[index], length, ignore=[self._player, entity]
            ):
                self._target = entity
        offer = None if self._target is None else self._offers[self._target]
        self._prompt.text = f"{key_of(app, 'use')}   {offer.prompt}" if offer else ""
