"""The lit shader leaves room among the 16 samplers that GL 3.3 guarantees to a shader stage."""

import re

from engine.extract.batch_keys import SAMPLERS
from engine.lighting.light_variant import LightFeature, LightVariant
from engine.render.shaders import FEATURES, Sources, assemble
from engine.render.slots import INDIRECT_LIGHT, REFLECTED_LIGHT

ENGINE = {
    *("light_data", "shadow_atlas", "shadow_depths", "cookies"),
    *("sky_texture", "ambient_layers", "half_size_effects"),
}
BUDGET = {"engine": 7, "maps": 5, "bounce light": 1, "a layer's depths": 1, "a game's own": 2}
ANY_SUN = sum(LightFeature) - LightFeature.UNROLLED
EVERY_LIGHT = LightVariant((), ANY_SUN, ANY_SUN - LightFeature.SUN)


def test_the_largest_variant_links_and_keeps_to_the_budget(open_app):
    source = assemble(Sources(), "lit.frag", FEATURES, EVERY_LIGHT).text
    declared = set(re.findall(r"uniform (?:\w?sampler\w+|MAP_SAMPLER) (\w+)", source))
    declared.remove("map_array")  # it has the sampler of the occlusion map, which is then in it
    declared.remove("glass_backdrop")  # it is one of a game's own, whose shader then has one fewer
    # An opaque mesh reads the first two of these, and a see-through one the last two.
    others = INDIRECT_LIGHT.name, REFLECTED_LIGHT.name, "layer_bounds"
    assert declared == {*ENGINE, *SAMPLERS, *others}
    assert (len(ENGINE), len(SAMPLERS), sum(BUDGET.values())) == (
        BUDGET["engine"],
        BUDGET["maps"],
        16,
    )

    features = set(FEATURES) - {"PHONG", "BLENDED", "ONE_TAP", "CUSTOM_LIGHT"}
    features.remove("BOUNCE_VIEW")  # it shows no lights
    shaders = open_app((1, 1))._runtime.renderer.shaders
    uniforms = shaders.program("mesh.vert", "lit.frag", features, EVERY_LIGHT).uniforms
    assert uniforms >= ENGINE
    assert not uniforms >= {"map_array", "occlusion_map"}
    assert len(uniforms & {*declared, "map_array", "glass_backdrop"}) == 15
    features -= {"SEE_THROUGH", "TRANSMISSION"}
    uniforms = shaders.program("mesh.vert", "lit.frag", features, EVERY_LIGHT).uniforms
    assert len(uniforms & {*declared, "map_array", "glass_backdrop"}) == 14
