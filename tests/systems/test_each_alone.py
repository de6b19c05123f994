"""Each system is built from plain state and run by itself, with no App.

tests/project/test_layers.py requires a test here for each file of engine/systems/.
"""

import pytest

from audio_helpers import sine, write_sound
from engine import (
    Animator,
    Camera,
    Character,
    Collider,
    FirstPerson,
    Flashlight,
    HudText,
    LightComponent,
    Material,
    NavAgent,
    Particles,
    PostEffect,
    RigidBody,
    Script,
    Sound,
    Sprite,
    ThirdPerson,
    Transform,
)
from engine.core.errors import WarnOnce
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import ShaderInstance
from engine.systems.animation import AnimationSystem
from engine.systems.billboards import BillboardSystem
from engine.systems.bounce_pass import BouncePass
from engine.systems.depth_prepass import DepthPrepass
from engine.systems.effects_pass import EffectsPass
from engine.systems.flashlight import FlashlightSystem
from engine.systems.fog_pass import FogPass
from engine.systems.hud import HudSystem
from engine.systems.input import InputSystem
from engine.systems.lit_pass import LitPass
from engine.systems.navigation import NavigationSystem
from engine.systems.occlusion_pass import OcclusionPass
from engine.systems.overlay import OverlaySystem
from engine.systems.particles import ParticleSystem
from engine.systems.physics import PhysicsSystem
from engine.systems.post_pass import PostPass
from engine.systems.reflection_pass import ReflectionPass
from engine.systems.sandbox import SandboxSystem
from engine.systems.scripts import ScriptSystem
from engine.systems.shadow_pass import ShadowPass
from engine.systems.sound import SoundSystem
from engine.systems.third_person import ThirdPersonSystem
from engine.systems.transforms import TransformSystem
from engine.systems.visibility import VisibilitySystem
from engine.testing import MockWorld, run_pass
from engine.world import names
from gltf_builder import Gltf


@pytest.fixture
def world():
    with MockWorld((64, 36)) as world:
        yield world
    assert world.gl.live_objects == {}


@pytest.fixture
def state(world):
    """The plain state that the engine's systems are built from."""
    return world._runtime


def test_particles_are_born_at_their_rate(world, state):
    world.spawn(particles := Particles(rate=10))
    world.run(
        ParticleSystem(state.scene, state.settings, state.overrides, state.frame_state), dt=0.5
    )
    assert particles.count == 5


def test_billboards_give_a_sprite_its_mesh(world, state):
    world.spawn(Sprite())
    world.run("transforms")
    assert world.view().mesh_count == 0
    world.run(BillboardSystem(state.scene, WarnOnce()))
    assert world.view().mesh_count == 1


def test_input_walks_the_player(world, state):
    player = world.spawn(Camera(), FirstPerson(speed=2))
    world.input.press("w")
    world.run(InputSystem(state.scene, state.controls, state.current), dt=0.5)
    assert world.get(player, Transform).position == pytest.approx((0, 0, -1))


def test_scripts_are_updated_with_what_the_system_was_given(world, state):
    calls = []
    world.spawn(Script(lambda *arguments: calls.append(arguments)))
    world.run(ScriptSystem("the game", state.scene, state.current), dt=0.25)
    assert [(call[0], call[-1]) for call in calls] == [("the game", 0.25)]


def test_physics_drops_a_body(world, state):
    ball = world.spawn("sphere", RigidBody())
    world.run(
        PhysicsSystem(state.scene, world.settings, state.current, WarnOnce(), lambda *_: None),
        dt=0.2,
    )
    assert world.get(ball, RigidBody).velocity.y == pytest.approx(-9.81 * 0.2, rel=0.05)


def test_third_person_puts_the_camera_behind_its_target(world, state):
    camera = world.spawn(Camera(), ThirdPerson(world.spawn(Transform((1, 2, 3)))))
    world.run(ThirdPersonSystem(state.scene, state.display, casts=lambda syncs: None))
    assert world.get(camera, Transform).position == (1, 2, 7)


def test_animation_poses_a_part(world, state, tmp_path):
    file = Gltf()
    file.clip("rise", file.node(name="lid"), "translation", [0, 2], [(0, 0, 0), (0, 4, 0)])
    world.spawn(file.save(tmp_path / "box.glb"), Animator("rise"))
    world.run(AnimationSystem(state.scene), dt=0.5)
    assert world.get(names.Directory(state.scene).find("lid", None), Transform).position.y == 1


def test_the_flashlight_is_drawn_back_from_a_wall(world, state):
    world.spawn(Camera(), position=(1, 2, 3))
    torch = world.spawn(LightComponent("spot"), Flashlight(offset=(1, 0, 0)))
    world.run(FlashlightSystem(state.scene, state.controls, state.current, lambda *ray: 0.3))
    assert world.get(torch, Transform).position == pytest.approx((1.25, 2, 3))


def test_transforms_place_a_child_by_its_parent(world, state):
    child = world.spawn(position=(1, 0, 0), parent=world.spawn(position=(0, 5, 0), scale=2))
    world.run(TransformSystem(state.scene))
    assert state.scene.matrices[state.scene.slot_of(child), :, 3].tolist() == [2, 5, 0]


def test_a_sound_ends_when_its_time_is_up(world, state, tmp_path):
    write_sound(tmp_path / "beep.wav", sine(seconds=0.5))
    world.spawn(sound := Sound(tmp_path / "beep.wav"))
    system = SoundSystem(state.scene, state.clock, state.overrides, state.current, None)
    assert [world.run(system, dt=0.3) or sound.playing for _ in range(4)][::3] == [True, False]


def test_visibility_leaves_out_what_is_behind_the_camera(world, state):
    world.spawn(Camera())
    ahead, _ = (world.spawn("cube", position=(0, 0, z)) for z in (-5, 5))
    world.run("transforms")
    shared = state.display, state.overrides, state.frame_state, state.current, state.device.driver
    world.run(VisibilitySystem(state.scene, world.settings, *shared, WarnOnce()))
    frame = state.frame_state.frame
    assert frame.instances.entities[frame.main.opaque.slots].tolist() == [ahead]


def test_the_shadow_pass_draws_only_casters(world):
    world.spawn(LightComponent("spot"), position=(0, 5, 0), look_at=(0, 0, 0.1))
    caster, _ = world.spawn("cube"), world.spawn("sphere", shadow=False)
    [draw] = run_pass(ShadowPass(), world.view())
    assert (draw.entities, draw.program, draw.target.color) == ((caster,), "depth.frag", None)


def test_the_prepass_draws_opaque_depths_at_half_size(world):
    opaque = world.spawn("cube")
    world.spawn("cube", Material(opacity=0.5))
    [draw] = run_pass(DepthPrepass(), world.view())
    assert (draw.entities, draw.target.size, draw.target.color) == ((opaque,), (32, 18), None)


def test_the_fog_pass_draws_only_when_there_is_fog(world):
    world.spawn(LightComponent("spot", scatter=1))
    assert run_pass(FogPass(), world.view()) == []
    world.settings.fog_density = 0.1
    scatter, blur = run_pass(FogPass(), world.view())
    assert scatter.textures["prepass_depth"].size == (32, 18)
    assert blur.textures["noisy"] is scatter.target.color


def test_the_occlusion_pass_reads_the_prepass(world):
    world.settings.ambient_occlusion = True
    world.spawn("cube")
    occlusion, blur = run_pass(OcclusionPass(), world.view())
    assert occlusion.textures["prepass_depth"].size == blur.target.size == (32, 18)


def test_the_bounce_pass_gathers_for_every_fourth_pixel(world, bounce_on):
    world.spawn("cube")
    [gather] = [it for it in run_pass(BouncePass(), world.view()) if it.program == "gather.frag"]
    assert gather.target.size == (16, 9)


def test_the_reflection_pass_starts_rays_from_smooth_meshes_only(world, reflections_on):
    mirror, _ = world.spawn("cube", Material(roughness=0)), world.spawn("cube")
    draws = run_pass(ReflectionPass(), world.view())
    assert [it.entities for it in draws if it.program == "reflection_surface.frag"] == [(mirror,)]


def test_the_lit_pass_blends_after_the_opaque_meshes(world):
    glass, wall = world.spawn("cube", Material(opacity=0.5)), world.spawn("cube")
    draws = [it for it in run_pass(LitPass(), world.view()) if it.program == "lit.frag"]
    blending = [(it.entities, "BLEND" in it.enabled) for it in draws]
    assert blending == [((wall,), False), ((glass,), True)]


def test_the_effects_pass_draws_from_the_scene_into_another_texture(world, state, tmp_path):
    (file := tmp_path / "dim.glsl").write_text("vec3 effect(vec2 uv) { return scene_color(uv); }")
    effects, instance = state.current.level.post_effects, ShaderInstance(ShaderFile(file), {})
    assert run_pass(EffectsPass(state.current), world.view()) == []
    effects[PostEffect(instance, effects)] = instance
    world.settings.msaa = 0
    [draw] = run_pass(EffectsPass(state.current), world.view())
    assert draw.textures["scene_color"].size == draw.target.size == (64, 36)
    assert draw.textures["scene_color"] is not draw.target.color


def test_the_post_pass_adds_bloom_and_tone_maps(world):
    world.settings.bloom = 0.5
    *_, last = draws = run_pass(PostPass(), world.view())
    assert (draws[0].program, last.program) == ("bloom_source.frag", "post.frag")
    assert (last.uniforms["bloom"], last.target.size) == (0.5, (64, 36))


def test_the_hud_draws_a_text_into_the_picture(world, state):
    shared = state.hud_layout, state.overrides, state.frame_state, state.renderer
    (hud := HudSystem(*shared, WarnOnce())).priority = world.system("hud").priority
    assert world.run(hud) == []
    world.spawn(HudText("score"))
    assert [draw.target.size for draw in world.run(hud)] == [(64, 36)]


def test_navigation_sets_how_a_character_walks(world, state):
    world.spawn("plane", Collider(), scale=20)
    world.spawn(character := Character(), NavAgent((5, 0, 2), speed=2), position=(2, 0, 2))
    system = NavigationSystem(state.scene, state.physics.simulation)
    for _ in range(5):
        world.run(system, dt=1 / 30)
    assert character.walk == pytest.approx((2, 0, 0), abs=1e-3)


def test_the_overlay_draws_its_caption(world, state):
    shared = state.frame_state, state.display, state.clock, world.settings, state.stats
    system = OverlaySystem(state.overlay, state.scene, *shared, state.controls, state.renderer, {})
    system.priority = world.system("overlay").priority
    assert world.run(system) == []
    state.overlay.caption = "a caption"
    assert len(world.run(system)) == 1


def test_the_sandbox_makes_its_editor_when_it_is_first_shown(world, state):
    system = SandboxSystem(state.sandbox._host, WarnOnce())
    system.priority = world.system("sandbox").priority
    world.run(system)
    assert system.editor is None
    state.overlay.sandbox = True
    draws = world.run(system) + world.run(system)
    system.close()
    assert "widgets.frag" in {draw.program for draw in draws}
