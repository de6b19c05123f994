"""Builds and holds the state that the systems of one App share."""

from typing import Any

import esper

from engine.app.level_worlds import LevelWorlds
from engine.app.mouse_capture import MouseCapture
from engine.app.schedule import Schedule
from engine.components.settings import Settings
from engine.components.settings_sources import SettingsSources
from engine.core.clock import Clock
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.errors import WarnOnce
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.saved_state import Resumable
from engine.core.stats import Stats
from engine.core.user_folder import UserFolder
from engine.extract.frame import FrameState
from engine.gpu.device import Device
from engine.hud.interaction import Interaction
from engine.hud.layout import HudLayout
from engine.physics.camera_probe import is_in_sight
from engine.platform import Window
from engine.platform.speakers import Speakers
from engine.render.pass_runner import PassRunner
from engine.render.renderer import Renderer
from engine.sandbox.host import EditorHost
from engine.systems.animation import AnimationSystem
from engine.systems.hud import HudSystem
from engine.systems.navigation import NavigationSystem
from engine.systems.physics import PhysicsSystem
from engine.systems.sandbox import SandboxSystem
from engine.systems.sound import SoundSystem
from engine.systems.visibility import VisibilitySystem
from engine.world.mesh_raycaster import MeshRaycaster
from engine.world.names import Directory
from engine.world.scene import Scene


class Runtime:
    """Builds and holds the parts of one App. main_loop.py runs a frame with them.

    It holds only those systems that are also called between frames, to answer a query or to save.
    """

    def __init__(
        self,
        device: Device,
        settings: Settings,
        controls: InputState,
        display: Display,
        window: Window | None,
        speakers: Speakers | None,
        memory: dict[str, Any],
    ) -> None:
        self.device, self.settings = device, settings
        self.controls, self.display, self.window = controls, display, window
        self.user_folder = UserFolder()
        self.player_settings: object = None  # the first PauseMenu reads them
        self.settings_sources = SettingsSources(settings)
        self.clock, self.overrides, self.frame_state = Clock(), EditorOverrides(), FrameState()
        self.stats, self.overlay = Stats(), Overlay()
        self.scene = scene = Scene()
        self.raycaster, self.directory = MeshRaycaster(scene), Directory(scene)
        self.warn_once = warn_once = WarnOnce()
        self.renderer = Renderer(device, warn_once)
        self.schedule = Schedule(PassRunner(self.renderer, self.frame_state), device)
        self.level_worlds = LevelWorlds(
            scene, self.schedule, self.settings_sources, controls, self.overlay
        )
        self.current = current = self.level_worlds.current
        self.hud_layout = layout = HudLayout(
            scene, display, lambda *line: is_in_sight(self.physics.casts(syncs=False), *line)
        )
        self.mouse_capture = capture = MouseCapture(scene, current, self.overlay, window, layout)
        self.interaction = Interaction(layout, controls, self.clock, current, capture.is_wanted)
        controls.filter = self.interaction.filter

        self.animation = AnimationSystem(scene, lambda *event: current.level.events.emit(*event))
        self.physics = PhysicsSystem(scene, settings, current, warn_once, self.animation.plan_walks)
        self.navigation = NavigationSystem(scene, self.physics.simulation)
        self.sound = SoundSystem(scene, self.clock, self.overrides, current, speakers)
        self.visibility = VisibilitySystem(
            scene,
            settings,
            display,
            self.overrides,
            self.frame_state,
            current,
            device.driver,
            warn_once,
        )
        self.hud = HudSystem(
            layout,
            self.overrides,
            self.frame_state,
            self.renderer,
            warn_once,
            self.interaction.attention,
        )
        host = EditorHost(
            scene=scene,
            current=current,
            settings_sources=self.settings_sources,
            controls=controls,
            overlay=self.overlay,
            display=display,
            clock=self.clock,
            overrides=self.overrides,
            frame_state=self.frame_state,
            renderer=self.renderer,
            raycaster=self.raycaster,
            window=window,
            posed_fields=self.animation.posed_fields,
            resumables=self.resumables,
            memory=memory,
            speakers=speakers,
        )
        self.sandbox = SandboxSystem(host, warn_once)

    def resumables(self) -> dict[str, Resumable[Any]]:
        """Return the systems whose state a save holds, by name."""
        systems = self.schedule.systems.items()
        return {name: system for name, system in systems if isinstance(system, Resumable)}

    def replace_system(
        self, name: str, processor: esper.Processor | None
    ) -> esper.Processor | None:
        """Replace or remove a system, and drop what it has left that would now be wrong."""
        old = self.schedule.replace(name, processor)
        self.visibility.forget()  # it counts on the passes to keep the shadow maps that it planned
        self.frame_state.particles = None  # the next frame has them again, if their system runs
        if old is self.sound:
            self.sound.forget()
        return old

    def reload_shaders(self) -> None:
        """Compile the shaders again, and redraw the shadow maps that the old ones drew."""
        self.renderer.reload_shaders()
        self.visibility.forget()

    def close(self) -> None:
        """End the level, and let go of all that the systems hold."""
        try:
            self.sandbox.close()
            self.level_worlds.close()
        finally:
            self.frame_state.frame = self.frame_state.last_frame = None
            self.frame_state.particles = None
            self.scene.clear()
            for system in (self.animation, self.visibility, self.sound, self.physics):
                system.forget()
            self.navigation.forget()
