"""Notes each pass's time, draws and picture for the editor's frame view, while that is open."""

import collections
import time
from collections.abc import Sequence
from dataclasses import dataclass

from engine.extract.frame import View
from engine.gpu.timestamps import Timestamps
from engine.render.pass_pictures import PassPicture, draw_picture
from engine.render.renderer import Renderer
from engine.render.slots import ENGINE_SLOTS, OUTPUT, SCENE_COLOR, TextureSlot
from engine.render.view_targets import ViewTargets

PassKey = tuple[int, str, int]  # the view's key, the name, and how many of that name came before
_MOST_PENDING = 6  # frames whose GPU times have not come; later ones go untimed


@dataclass
class PassRecord:
    """Holds what one system did for one view in one frame."""

    key: PassKey
    camera: int  # the entity, or 0 for the main view
    is_enabled: bool
    cpu_seconds: float
    draw_calls: int
    triangles: int
    written: Sequence[TextureSlot] = ()
    picture: PassPicture | None = None
    large_picture: PassPicture | None = None


class PassRecorder:
    """Is told by the `PassRunner` of each frame and each system, while it is `Renderer.recorder`.

    Its own draws are left out of the times and the counts.
    """

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._timestamps = renderer, Timestamps(renderer.device)
        self.room = self.large_room = (1.0, 1.0)  # for a picture, in pixels
        self.enlarged: tuple[PassKey, str] | None = None  # with a slot's name
        self.records: list[PassRecord] = []  # of this frame, so far
        self.gpu_seconds: dict[PassKey, float] = {}  # of the last frame that the GPU has finished
        self._pending = collections.deque[tuple[list[int], dict[PassKey, int]]]()
        self._is_timing = self._is_deleted = False
        self._start: tuple[float, int, int] | None = None

    def begin_frame(self) -> None:
        self.records, self._start, pending = [], None, self._pending
        while pending and (times := self._timestamps.take_seconds(pending[0][0])) is not None:
            ends = pending.popleft()[1]
            self.gpu_seconds = {key: times[end] - times[end - 1] for key, end in ends.items()}
        self._is_timing = len(pending) < _MOST_PENDING
        if self._is_timing:
            pending.append(([], {}))

    def begin(self) -> None:
        """Note that a system is about to run."""
        device = self._renderer.device
        self._stamp()
        self._start = time.perf_counter(), device.draw_calls, device.triangles

    def end(self, view: View, targets: ViewTargets, writes: Sequence[TextureSlot] | None) -> None:
        """Note that the system has run. `writes` is None for a pass that was not enabled."""
        if self._is_deleted or not self._start:
            return
        (start, draw_calls, triangles), self._start = self._start, None
        device, seconds = self._renderer.device, time.perf_counter() - start
        name, counts = device.labels.system, (device.draw_calls, device.triangles)
        key = view.key, name, sum(it.key[:2] == (view.key, name) for it in self.records)
        record = PassRecord(
            key,
            view.key,
            writes is not None,
            seconds,
            counts[0] - draw_calls,
            counts[1] - triangles,
        )
        self.records.append(record)
        if writes is not None and self._stamp():
            queries, ends = self._pending[-1]
            ends[key] = len(queries) - 1
        written = [it for it in writes or () if targets.has_contents(it)]
        record.written = sorted(written, key=lambda it: it not in ENGINE_SLOTS)
        for slot in record.written:
            if not record.picture:
                source, name = targets.texture(slot), f"the picture of {key}"
                record.picture = draw_picture(self._renderer, name, view, slot, source, self.room)
            if self.enlarged == (key, slot.name):
                source, name, room = targets.texture(slot), "the large picture", self.large_room
                record.large_picture = draw_picture(self._renderer, name, view, slot, source, room)
        device.draw_calls, device.triangles = counts

    def end_system(self, view: View, targets: ViewTargets) -> None:
        """Note that a system which is no `RenderPass` has run, on the scene or on the picture."""
        self.end(view, targets, [OUTPUT if OUTPUT.name in targets.written else SCENE_COLOR])

    def delete(self) -> None:
        """Free the queries, and record no more, even of a system that has begun."""
        self._timestamps.delete()
        self._start, self._is_timing, self._is_deleted = None, False, True

    def _stamp(self) -> bool:
        if self._is_timing:
            self._pending[-1][0].append(self._timestamps.stamp())
        return self._is_timing
