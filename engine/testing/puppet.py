"""Defines `PuppetApp`, an App with shorthand for playing it from a test."""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image

from engine.app import queries
from engine.app.app import App
from engine.components import FirstPerson, ThirdPerson, Transform
from engine.core import paths
from engine.hud import navigation
from engine.resources.image_data import decode
from engine.testing.mock_gl import MockGL
from engine.testing.records import Draw
from engine.world.followed import followed_by
from engine.world.journal import component_of

_FRAME = 1 / 60


class PuppetApp(App):
    """A PuppetApp is an `App` with shorthand for playing it from a test.

    Installing Gloam gives pytest two fixtures that are PuppetApps of 640x360: `mock_app`, on a
    `MockGL`, and `headless_app`, which really draws. See docs/testing.md.
    """

    _updates_pictures = False

    @property
    def draws(self) -> list[Draw]:
        """A `Draw` for each draw call of the last frame. It needs a `MockGL`."""
        gl = self._runtime.device.gl
        if not isinstance(gl, MockGL):
            raise RuntimeError("only a MockGL records draws: use the mock_app fixture")
        return list(gl.draws)

    def step(self, dt: float = _FRAME, *, only: Iterable[str] | None = None) -> None:
        """Run one frame of `dt` seconds, after making the `MockGL` forget the frame before."""
        if isinstance(gl := self._runtime.device.gl, MockGL):
            gl.forget()
        super().step(dt, only=only)

    def advance(self, seconds: float, dt: float = _FRAME) -> None:
        """Run frames of `dt` seconds until at least `seconds` have passed.

        A longer `dt` makes a test quicker, and physics still takes the same steps.
        """
        for _ in range(math.ceil(seconds / dt - 1e-9)):
            self.step(dt)

    def tap(self, *names: str) -> None:
        """Press and release each key or action in turn, with a frame of 1/60 s for each.

        A click on a control gets a second frame, since that acts when the button comes up.
        """
        for name in names:
            self.hold(name, seconds=_FRAME)
            if self._runtime.interaction.is_dragging:
                self.step()

    def click(self, target: int | str) -> None:
        """Click one of the HUD's controls with the mouse, after scrolling to it.

        `target` is its entity or its `text`. Raises LookupError unless exactly one such control is
        shown and enabled, and nothing covers it.
        """
        layout = self._active().hud_layout
        layout.update()
        texts = {entity: getattr(it.widget, "text", "") for entity, it in layout.controls.items()}
        found = [entity for entity, text in texts.items() if target in (entity, text)]
        if len(found) != 1:
            shown = ", ".join(map(repr, texts.values())) or "none"
            raise LookupError(f"{len(found)} controls are {target!r}. The player can work: {shown}")
        navigation.reveal(found[0], layout)
        layout.update()
        self._point_at(found[0])
        cover = layout.obstacle_at(self.input.mouse_position)
        if cover and cover.entity != found[0]:
            kind = type(cover.widget).__name__
            raise LookupError(f"{target!r} is covered by the {kind} of entity {cover.entity}")
        self.tap("mouse_left")

    def hold(self, *names: str, seconds: float, dt: float = _FRAME) -> None:
        """Hold these keys or actions down together for `seconds`, in frames of `dt` seconds.

        The game sees the release in the frame after.
        """
        keys = [self._first_key(name) for name in names]
        for key in keys:
            self.input.press(key)
        self.advance(seconds, dt)
        for key in keys:
            self.input.release(key)

    def aim(self, target: int | Iterable[float]) -> None:
        """Move the mouse to a point in the world or to an entity, and run a frame.

        A camera that the player steers turns to look at it. With another camera, or for an entity
        of the HUD, the pointer moves over it; that raises ValueError if it is out of the picture.
        """
        is_steered = self.has(self.camera, FirstPerson) or self.has(self.camera, ThirdPerson)
        if is_steered and not queries.hud_entity(target):
            self._turn_to(target)
        else:
            self._point_at(target)
        self.step()

    def _point_at(self, target: int | Iterable[float]) -> None:
        place, window = self.screen_position(target), self._runtime.display
        corner = np.divide(window.size, window.pixel_ratio)
        if place is None or min(place) < 0 or (place > corner).any():
            raise ValueError(f"the mouse cannot be aimed at {target!r}: it is out of the picture")
        self.input.point_mouse(*place)

    def _turn_to(self, target: int | Iterable[float]) -> None:
        camera, rig = self.get(self.camera, Transform), component_of(self.camera, ThirdPerson)
        player, followed = rig or self.get(self.camera, FirstPerson), followed_by(rig)
        pivot = list(followed.focus if followed else camera.world_position)
        x, y, z = np.subtract(queries.world_point(target, "a target"), pivot).tolist()
        # The line of sight passes this far to the right of what the camera turns about.
        level, side = math.hypot(x, z), rig.shoulder if rig and followed else 0
        aside = math.asin(side / level) if abs(side) < level else 0
        yaw, pitch = _bearing(x, y / math.cos(aside), z)
        right, up = np.subtract(
            (yaw - math.degrees(aside), pitch), _bearing(*camera.forward)
        ).tolist()
        right, up = (right + 180) % 360 - 180, -up if player.invert else up
        across, upward = self._runtime.controls.as_player_wishes(*[player.sensitivity] * 2)
        self.input.move_mouse(right / across, up / upward)

    def assert_picture(
        self, file: paths.PathLike, *, levels: int = 12, share: float = 0.002
    ) -> None:
        """Raise AssertionError if the last frame differs from a reference image.

        A pixel differs if a channel is off by more than `levels` out of 255, and `share` is the
        fraction of the pixels that may. A frame that fails is saved beside the file, as
        NAME.actual.png. With the `headless_app` fixture, `pytest --update-pictures` writes the
        file. It needs real GL.
        """
        __tracebackhide__ = True
        if isinstance(self._runtime.device.gl, MockGL):
            raise RuntimeError("a MockGL draws no picture: use the headless_app fixture")
        path, frame = paths.from_caller(file), self.screenshot()
        if self._updates_pictures:
            path.parent.mkdir(parents=True, exist_ok=True)
            frame.save(path)
        elif not path.is_file():
            raise AssertionError(f"there is no {path}: `pytest --update-pictures` makes it")
        elif problem := _difference(frame, decode(path).convert("RGB"), levels, share):
            frame.save(actual := path.with_suffix(".actual.png"))
            raise AssertionError(f"{path}: {problem}. The frame is in {actual.name}")

    def _first_key(self, name: str) -> str:
        if not (keys := self.input.keys(name)):
            raise ValueError(f"the action {name!r} has no key")
        return keys[0]


class PictureUpdatingApp(PuppetApp):
    """Serves `pytest --update-pictures`: its `assert_picture` writes the reference file."""

    _updates_pictures = True


def _bearing(x: float, y: float, z: float) -> tuple[float, float]:
    """Return a direction's angles in degrees: to the right of -Z, and upwards."""
    return math.degrees(math.atan2(x, -z)), math.degrees(math.atan2(y, math.hypot(x, z)))


def _difference(frame: Image.Image, wanted: Image.Image, levels: int, share: float) -> str | None:
    """Return a message that says how the images differ, or None if they are close enough."""
    if frame.size != wanted.size:
        return f"its size is {wanted.size}, and the frame's is {frame.size}"
    wrong = (np.abs(np.asarray(frame, int) - np.asarray(wanted)) > levels).any(axis=2).mean()
    return f"{wrong:.2%} of the pixels differ, where {share:.2%} may" if wrong > share else None
