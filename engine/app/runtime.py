"""The systems of one App, and what they share."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.app.levels import Levels
from engine.app.schedule import Schedule
from engine.components.settings import Settings
from engine.core import paths
from engine.core.errors import WarnOnce
from engine.core.input import Input
from engine.core.overlay import Overlay
from engine.core.saved_state import Resumable
from engine.core.stats import Stats
from engine.extract.frame import Stage
from engine.gpu.device import Device
from engine.platform.speakers import Speakers
from engine.render.renderer import Renderer
from engine.systems.animation import AnimationSystem
from engine.systems.flashlight import FlashlightSystem
from engine.systems.fog_pass import FogPass
from engine.systems.hud import HudSystem
from engine.systems.input import InputSystem
from engine.systems.lit_pass import LitPass
from engine.systems.occlusion_pass import OcclusionPass
from engine.systems.overlay import OverlaySystem
from engine.systems.physics import PhysicsSystem
from engine.systems.post_pass import PostPass
from engine.systems.sandbox import SandboxSystem
from engine.systems.scripts import ScriptSystem
from engine.systems.shadow_pass import ShadowPass
from engine.systems.sound import SoundSystem
from engine.systems.transforms import TransformSystem
from engine.systems.visibility import VisibilitySystem
from engine.world import journal
from engine.world.mesh_raycaster import MeshRaycaster
from engine.world.scene import Scene

if TYPE_CHECKING:
    from engine.app.app import App

_ONE_STEP = 1 / 60  # seconds


class Runtime:
    def __init__(
        self,
        app: "App",
        device: Device,
        settings: Settings,
        controls: Input,
        stage: Stage,
        speakers: Speakers | None,
    ) -> None:
        self.device, self.settings, self.controls, self.stage = device, settings, controls, stage
        self.is_in_frame = False
        self.scene = scene = Scene()
        self.raycaster, self.stats, self.overlay = MeshRaycaster(scene), Stats(), Overlay()
        self.schedule, warn_once = Schedule(), WarnOnce()
        self.levels = levels = Levels(scene, self.schedule, settings, controls, self.overlay)
        self.renderer = renderer = Renderer(device, settings, warn_once)
        self.physics = PhysicsSystem(scene, settings, levels, warn_once)
        self.hud = HudSystem(scene, stage, renderer, warn_once)
        self.sandbox = SandboxSystem(app, self.overlay, controls, warn_once)
        self.animation = AnimationSystem(scene)
        self._sound = SoundSystem(scene, stage, levels, speakers)
        self.visibility = VisibilitySystem(scene, settings, stage, device.driver, warn_once)
        self.schedule.systems = {
            "input": InputSystem(scene, controls, levels),
            "scripts": ScriptSystem(app, scene, levels),
            "physics": self.physics,
            "animation": self.animation,
            "flashlight": FlashlightSystem(scene, controls, levels, self.physics),
            "transforms": TransformSystem(scene),
            "sound": self._sound,
            "visibility": self.visibility,
            "shadows": ShadowPass(stage, renderer),
            "fog": FogPass(stage, renderer),
            "occlusion": OcclusionPass(stage, renderer),
            "lit": LitPass(stage, settings, renderer),
            "post": PostPass(stage, settings, renderer),
            "hud": self.hud,
            "overlay": OverlaySystem(
                self.overlay, scene, stage, settings, self.stats, controls, renderer
            ),
            "sandbox": self.sandbox,
        }

    def run(self, dt: float, report_error: Callable[[Exception], object]) -> None:
        """Every system, once."""
        level, stage = self.levels.current, self.stage
        self.device.draw_calls = self.device.triangles = 0
        stage.frame, stage.dt = None, dt
        held = not (stage.speed or stage.steps_once)
        dt, stage.steps_once = _ONE_STEP if stage.steps_once else dt * stage.speed, False
        game_dt = 0 if level.paused else dt * level.time_scale
        self.is_in_frame = True
        try:
            with level.busy(), paths.starting_at(inspect.currentframe(), level.file):
                self.stats.system_ms = self.schedule.run(game_dt, report_error, held=held)
        except BaseException:
            if stage.frame:  # it was planned, and perhaps never drawn
                self.visibility.forget()
            raise
        finally:
            self.is_in_frame = False
        self.stats._take(stage.frame, self.device, journal.entity_count())

    def resumables(self) -> dict[str, Resumable[Any]]:
        """Return the systems whose state a save holds, by name."""
        systems = self.schedule.systems.items()
        return {name: system for name, system in systems if isinstance(system, Resumable)}

    def reload_shaders(self) -> None:
        self.renderer.shaders.reload(self.renderer.uniforms)
        self.visibility.forget()  # the shadow maps were drawn with the old ones

    def close(self) -> None:
        try:
            self.sandbox.close()
            self.levels.close()
        finally:
            self.stage.frame = None
            self.scene.empty()
            for system in (self.animation, self.visibility, self._sound, self.physics):
                system.forget()
