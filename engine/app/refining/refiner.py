"""Notices when the view stands still, and then shows a refined picture in place of the scene."""

import itertools
import math
import time
from collections.abc import Callable

import numpy as np

from engine.app.refining.changed_cells import Pixels, cells_like, changed_cells, patch
from engine.app.refining.rounds import Rounds, Stage
from engine.app.runtime import Runtime
from engine.components.record import changed_values
from engine.extract.frame import Frame
from engine.gpu.targets import Framebuffer, Target
from engine.maths.arrays import Floats, Mask
from engine.render.render_pass import RenderPass
from engine.world import journal

_PAUSE = 0.25  # seconds of a still camera before pictures are compared, and again before refining
_FEWEST_FRAMES = 4  # in which dynamic resolution may still act
_SMALL, _LARGE = 0.1, 0.3  # shares of the picture that have changed
_FIRST_PATIENCE = 0.5  # seconds of calm, before what has changed is refined too
_LONGEST_OUTDATED = 10  # seconds until it is refined with no calm, if no round is under way
# A frame is drawn now and then although nothing seems to have changed. These are the fewest seconds
# between such frames, and their share of the time.
_CHECK_PERIOD, _CHECK_SHARE = 2, 0.01
_JITTER = 1e-6  # in a camera's matrix


class Refiner:
    """Watches the frames of a window that is drawn in software.

    The view is still while the cameras and the settings stay, and little of the picture changes.
    That is judged from the live picture's pixels, so it holds for shaders and particles too. The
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
        self._refined: Pixels | None = None
        self._live: Pixels | None = None  # the last picture that the passes drew
        self._reference: Pixels | None = None  # what that was when the round began
        self._changed: Mask = np.zeros(0, bool)  # since the round began
        self._unrefined: Mask = self._changed  # since the round of `_refined` began
        self._still_since = self._changed_at = self._began_at = self._check_at = 0.0
        self._outdated_at = math.inf  # when the world first differed from the round's
        self._frames, self._patience = 0, _FIRST_PATIENCE
        self._is_steady = self._has_rays = False
        self.is_still = False  # whether refining has begun
        self.has_news = False  # whether this frame's scene may differ from the last one's

    @property
    def stage(self) -> Stage | None:
        """What is being worked on, or None unless the view is still."""
        return self._rounds.stage if self.is_still else None

    def note_input(self) -> None:
        self._patience = _FIRST_PATIENCE

    def drop(self) -> None:
        """Go back to the live picture, and stop the work."""
        if self.is_still:
            self._rounds.cancel()
        self._refined = self._live = self._reference = None
        self._still_since, self._frames, self._patience = self._clock(), 0, _FIRST_PATIENCE
        self.is_still = self._is_steady = self._has_rays = False
        self.has_news = True

    def before_passes(self, frame: Frame) -> bool:
        """Return whether the kept picture will do for this frame, so that no pass need run."""
        last, self._last, now = self._last, frame, self._clock()
        self._began_at = now
        if self._has_moved(frame) or last is None or frame.settles or not self._is_refinable():
            self.drop()
        if not self.is_still or last is None:
            return False
        is_edited = _is_edited(frame, last)
        has_changed = is_edited or self._may_have_changed(frame, last)
        if is_edited:  # even what is out of view may be mirrored, or be too small for the live one
            self._note_outdated()
        self.has_news = False
        is_calm = now > max(self._outdated_at, self._changed_at) + self._patience
        is_overdue = now > self._outdated_at + _LONGEST_OUTDATED and self.stage is Stage.DONE
        if is_calm or is_overdue:
            self._patience *= 2  # what keeps coming back to life must let a round end
            self._begin_round(frame)
        if result := self._rounds.advance():
            self._take(*result)
        is_kept = self._is_steady and not has_changed and now < self._check_at
        self.has_news |= not is_kept
        return is_kept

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
        last, self._live = self._live, picture.read()
        self._check_at = now + max((self._clock() - self._began_at) / _CHECK_SHARE, _CHECK_PERIOD)
        self._is_steady = last is not None and np.array_equal(last, self._live)
        if self._reference is None:
            self._reference, self._changed = self._live, cells_like(self._live)
            self._changed_at = now
        elif not self._is_steady:
            self._compare(self._reference, self._live)
        if not self.is_still and self._changed.mean() > _SMALL:
            self.drop()
        elif not self.is_still and self._frames >= _FEWEST_FRAMES:
            self.is_still = now - self._still_since > 2 * _PAUSE
            if self.is_still:
                self._unrefined = cells_like(self._live)
                self._begin_round(frame)
        elif self.is_still and self._unrefined.mean() > _LARGE:
            self.drop()
        elif self.is_still and self._changed.mean() > _SMALL:
            self._begin_round(frame)
        if self.is_still:
            self._keep(picture)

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

    def _note_outdated(self) -> None:
        self._outdated_at = min(self._outdated_at, self._clock())

    def _compare(self, reference: Pixels, live: Pixels) -> None:
        cells = changed_cells(reference, live)
        self._note_outdated()  # also by a change that is too dim to mark a cell
        if cells.any() or self._changed.any():
            self._changed_at = self._clock()
            self._changed = self._changed | cells
            self._unrefined = self._unrefined | cells if self.is_still else cells

    def _begin_round(self, frame: Frame) -> None:
        assert self._live is not None
        self._reference, self._changed = self._live, cells_like(self._live)
        self._changed_at, self._outdated_at = self._clock(), math.inf
        self._chosen = _traced_choices(self._runtime)
        self._rounds.begin(frame, has_rays=self._has_rays or frame.traced is not None)

    def _take(self, refined: Pixels, has_rays: bool) -> None:
        self._refined, self._has_rays, self._unrefined = refined, has_rays, self._changed
        self.has_news = True
        if self._kept:
            self._kept.write(refined)
            self._patch(self._kept)

    def _keep(self, picture: Framebuffer) -> None:
        """Keep the scene for the frames that draw none, and show what is refined of it."""
        kept = self._kept
        if not kept or (kept.size, kept.color_formats) != (picture.size, picture.color_formats):
            if kept:
                kept.delete()
            kept = self._kept = Target(self._runtime.device, picture.size, *picture.color_formats)
        if self._refined is None:
            picture.copy_to(kept)
        else:
            self._patch(kept)
            kept.copy_to(picture)

    def _patch(self, kept: Target) -> None:
        if self._refined is not None and self._live is not None and self._unrefined.any():
            kept.write(*patch(self._refined, self._live, self._unrefined))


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
