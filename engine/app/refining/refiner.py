"""Notices when the view stands still, and then shows a refined picture in place of the scene."""

import itertools
import math
import time
from collections.abc import Callable

import numpy as np

from engine.app.refining.blend import Blend
from engine.app.refining.moment import Moment, Pixels
from engine.app.refining.rounds import Rounds, Stage
from engine.app.runtime import Runtime
from engine.components.record import changed_values
from engine.extract.frame import Frame
from engine.gpu.targets import Framebuffer, Target
from engine.maths.arrays import Floats, Mask
from engine.render.render_pass import RenderPass
from engine.render.slots import SCENE_DEPTH
from engine.world import journal

_PAUSE = 0.25  # seconds of a still camera before pictures are compared, and again before refining
_FEWEST_FRAMES = 6  # in which dynamic resolution may still act
# Shares of the picture. Once the first has changed and come to rest, it is worth another round, and
# the second is worth ending a round for. With the third changed, too little is left to refine.
_NOTICEABLE, _LARGE, _NEARLY_ALL = 0.02, 0.1, 0.85
_FIRST_PATIENCE = 0.5  # seconds of calm, before what has changed is refined too
_FIRST_REFRESH = 10  # seconds until it is refined with no calm, if no round is under way
# A frame is drawn now and then although nothing seems to have changed. These are the fewest seconds
# between such frames, and their share of the time.
_CHECK_PERIOD, _CHECK_SHARE = 2, 0.01
_JITTER = 1e-6  # in a camera's matrix


class Refiner:
    """Watches the frames of a window that is drawn in software.

    The view is still while the cameras and the settings stay, and some of the picture does too.
    That is judged from the live picture's pixels, so it holds for shaders and particles. The
    cells that have changed go on showing the live picture, until they too have been calm a while.
    """

    def __init__(
        self, runtime: Runtime, rounds: Rounds, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._runtime, self._rounds, self._clock = runtime, rounds, clock
        self._last: Frame | None = None
        self._subject: object = None
        self._chosen: object = None
        self._matrices: Floats = np.zeros(0)
        self._kept: Target | None = None  # the scene as it is shown, without the HUD
        self._blend: Blend | None = None
        self._live: Moment | None = None  # of the last picture that the passes drew
        self._reference: Moment | None = None  # that the round is drawing
        self._result: tuple[Pixels, Moment] | None = None  # that is yet to be shown
        self._stale: Mask = np.zeros(0, bool)  # the cells that differ from the reference
        self._moved_at: Floats = np.zeros(0)  # when each last differed from the frame before
        self._still_since = self._changed_at = self._compared_at = 0.0
        self._began_at = self._check_at = 0.0
        self._round_at = self._worked_at = 0.0  # when a round last began, and was under way
        self._outdated_at = math.inf  # when the world first differed from the round's
        self._frames, self._patience, self._refresh = 0, _FIRST_PATIENCE, _FIRST_REFRESH
        self._is_steady = self._has_rays = self._is_refreshing = self._needs_reference = False
        self.is_still = False  # whether refining has begun
        self.has_news = False  # whether this frame's scene may differ from the last one's

    @property
    def stage(self) -> Stage | None:
        """What is being worked on, or None unless the view is still."""
        return self._rounds.stage if self.is_still else None

    def note_input(self) -> None:
        self._patience, self._refresh = _FIRST_PATIENCE, _FIRST_REFRESH

    def drop(self) -> None:
        """Go back to the live picture, and stop the work."""
        if self.is_still:
            self._rounds.cancel()
        if self._blend:
            self._blend.delete()
        self._blend = self._result = self._live = self._reference = None
        self._still_since, self._frames = self._clock(), 0
        self.is_still = self._is_steady = self._has_rays = False
        self.has_news = True
        self.note_input()

    def before_passes(self, frame: Frame) -> bool:
        """Return whether the kept picture will do for this frame, so that no pass need run."""
        last, self._last, now = self._last, frame, self._clock()
        self._began_at = now
        if self._has_moved(frame) or last is None or frame.settles or not self._is_refinable():
            self.drop()
        if not self.is_still or last is None:
            return False
        is_edited = _is_edited(frame, last)
        if is_edited:  # even what is out of view may be mirrored, or be too small for the live one
            self._changed_at, self._outdated_at = now, min(self._outdated_at, now)
        self._begin_round_if_due(frame, now)
        self._advance()
        is_blending = (
            self._result or self._needs_reference or (self._blend and self._blend.is_fading)
        )
        self.has_news = bool(
            is_edited
            or is_blending
            or not self._is_steady
            or now >= self._check_at
            or self._may_have_changed(frame, last)
        )
        return not self.has_news

    def restore(self) -> None:
        """Put the kept scene in the window's picture, for the HUD to be drawn over."""
        if self._kept:
            self._kept.copy_to(self._runtime.renderer.canvas.picture)

    def after_passes(self, frame: Frame) -> None:
        """Compare the picture that the passes drew, and put what is refined over it."""
        picture, now = self._runtime.renderer.canvas.picture, self._clock()
        self._frames += 1
        if picture is None or self._frames < 2 or now - self._still_since < _PAUSE:
            return
        self._compare(Moment(frame, picture.read(), self._depths(frame)), now)
        self._check_at = now + max((self._clock() - self._began_at) / _CHECK_SHARE, _CHECK_PERIOD)
        if self._stale.mean() > _NEARLY_ALL:
            self.drop()
        elif not self.is_still and self._frames >= _FEWEST_FRAMES:
            self.is_still = now - self._still_since > 2 * _PAUSE
            if self.is_still:
                self._begin_round(frame)
        if self.is_still:
            self._show(picture, now)

    def close(self) -> None:
        self._rounds.close()

    def _has_moved(self, frame: Frame) -> bool:
        """Return whether the cameras or the settings differ from when the view came to rest."""
        runtime = self._runtime
        views = [(it.key, it.viewport, it.size, it.effects) for it in frame.views]
        world, shaders = runtime.current.level.world, runtime.renderer.shaders.revision
        systems = list(map(id, journal.processors()))  # the editor's grid is one
        subject = world, shaders, systems, frame.size, views, frame.environment
        matrices = np.array([it.camera.clip_from_world for it in frame.views])
        if subject == self._subject and np.abs(matrices - self._matrices).max() < _JITTER:
            return self.is_still and self._chosen != _traced_choices(runtime)
        self._subject, self._matrices = subject, matrices
        return True

    def _may_have_changed(self, frame: Frame, last: Frame) -> bool:
        """Return whether the passes might draw anything new, although nothing was edited."""
        for view, before in zip(frame.views, last.views, strict=True):
            if view.shadows.jobs and self._runtime.settings.shadow_cache:
                return True
            if frame.time != last.time and len(view.particles.rows) + len(before.particles.rows):
                return True
            batches = (*view.opaque.batches, *view.transparent.batches)
            if frame.time != last.time and any(it.key.shader for it in batches):
                return True
        # A post effect's params change unseen, and the editor's Frame panel shows the passes.
        return bool(self._runtime.current.level.post_effects or self._runtime.renderer.recorder)

    def _is_refinable(self) -> bool:
        """Return whether only the engine draws the scene. A game's code stays on its thread."""
        first = self._runtime.schedule.systems["visibility"].priority
        backwards = reversed(journal.processors())
        to_last_pass = itertools.dropwhile(lambda it: not isinstance(it, RenderPass), backwards)
        drawing = (type(it) for it in to_last_pass if it.priority <= first)
        return all(kind.__module__.startswith("engine.") for kind in drawing)

    def _depths(self, frame: Frame) -> Floats | None:
        pool = self._runtime.renderer.pool
        image = pool.images.get((frame.main.key, SCENE_DEPTH.name))
        if image is None or image.samples:
            return None
        return pool.framebuffer((), image).read_texels()[..., 0]

    def _compare(self, live: Moment, now: float) -> None:
        last, self._live, self._compared_at = self._live, live, now
        self._is_steady = last is not None and np.array_equal(last.picture, live.picture)
        if last is None:
            self._moved_at = np.full(live.shape, now)
        elif not (self._is_steady or live.differs_by_rounding(last)):
            self._moved_at[live.differs_at_all(last)] = self._changed_at = now
            self._outdated_at = math.inf if self._needs_reference else min(self._outdated_at, now)
        if self._reference is None or self._needs_reference:
            self._reference, self._needs_reference = live, False
        self._stale = live.changed_since(self._reference)

    def _begin_round_if_due(self, frame: Frame, now: float) -> None:
        is_done = self.stage is Stage.DONE
        self._worked_at = self._worked_at if is_done else now
        seen_at = now if self._is_steady else self._compared_at  # a slow frame is no calm
        is_calm = seen_at > max(self._outdated_at, self._changed_at) + self._patience
        at_rest = (
            self._stale & (self._moved_at.clip(self._round_at) < seen_at - self._patience)
        ).mean()
        is_calm &= self.stage is not Stage.SHARP or bool(
            self._stale.any()
        )  # the next stage is soon
        if is_calm or at_rest > (_NOTICEABLE if is_done else _LARGE):
            self._patience *= 2  # what keeps coming back to life must let a round end
            self._begin_round(frame)
        elif now > max(self._outdated_at, self._worked_at) + self._refresh:
            self._refresh *= 2
            self._begin_round(frame)
            self._is_refreshing = True

    def _begin_round(self, frame: Frame) -> None:
        self._changed_at, self._outdated_at = self._clock(), math.inf
        self._chosen, self._is_refreshing = _traced_choices(self._runtime), False
        self._stale, self._round_at = np.zeros_like(self._stale), self._clock()
        self._rounds.begin(frame, has_rays=self._has_rays or frame.traced is not None)

    def _advance(self) -> None:
        rounds, extracted = self._rounds, self._rounds.extractions
        if result := rounds.advance():
            assert self._reference
            if rounds.stage is Stage.DONE or not self._is_refreshing:  # or it would get worse
                self._result, self._has_rays = (result[0], self._reference), result[1]
        if rounds.extractions != extracted:
            self._needs_reference, self._outdated_at = True, math.inf

    def _show(self, picture: Framebuffer, now: float) -> None:
        """Draw what is refined over the picture, and keep that for the frames that draw none."""
        runtime, last = self._runtime, self._blend
        if self._result:
            self._blend, self._result = Blend(runtime.renderer, picture, *self._result), None
            if last:  # or what moves to and fro would be sharp for an instant
                self._blend.differed_at = np.minimum(last.differed_at, self._moved_at)
                last.delete()
        if (blend := self._blend) and self._live:
            is_latest = blend.moment is self._reference
            changed = self._stale if is_latest else self._live.changed_since(blend.moment)
            runtime.device.labels.system = "refining"
            blend.draw(picture, changed, now)
        kept = self._kept
        if not kept or (kept.size, kept.color_formats) != (picture.size, picture.color_formats):
            if kept:
                kept.delete()
            kept = self._kept = Target(runtime.device, picture.size, *picture.color_formats)
        picture.copy_to(kept)


def _is_edited(frame: Frame, last: Frame) -> bool:
    """Return whether a mesh or a light differs from the last frame's, or has come or gone."""
    now, before = frame.instances, last.instances
    if now.has_changed or frame.lights is not last.lights:
        return True
    if now.batch_keys is not before.batch_keys or now.morph_weights is not before.morph_weights:
        return True
    return [it.mesh_count for it in frame.views] != [it.mesh_count for it in last.views]


def _traced_choices(runtime: Runtime) -> object:
    """Return the settings that show only in a refined picture, and which ones were chosen."""
    settings = runtime.settings
    shown = settings.bounce, settings.reflections, settings.ambient_occlusion, settings.bloom
    return shown, changed_values(settings).keys() & {"quality", "msaa", "render_scale"}
