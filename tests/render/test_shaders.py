"""Every shader, by the reference compiler. Drivers accept much that the specification does not."""

import shutil
import subprocess

import pytest

from engine.lighting.light_variant import LightFeature, LightVariant
from engine.render.shaders import FEATURES, OFF, Sources, assemble
from host import skip_or_fail

SOURCES = Sources()
EVERY_LIGHT_FEATURE = sum(LightFeature)
# A feature is a constant and not a macro, so each variant has all the code: only the values differ.
VARIANTS = [
    ((), LightVariant()),
    (FEATURES, LightVariant((EVERY_LIGHT_FEATURE,) * 4, EVERY_LIGHT_FEATURE, EVERY_LIGHT_FEATURE)),
    *(
        ([feature], LightVariant((), EVERY_LIGHT_FEATURE, EVERY_LIGHT_FEATURE))
        for feature in FEATURES
    ),
]
VERTEX_STAGES = {
    "clear_depths.frag": "clear_depths.vert",
    "depth.frag": "depth.vert",
    "lines.frag": "lines.vert",
    "particle.frag": "particle.vert",
    "widgets.frag": "widgets.vert",
    **dict.fromkeys(("lit.frag", "inspect.frag", "pick.frag", "depth_surface.frag"), "mesh.vert"),
    "outline_mask.frag": "mesh.vert",
}
OWN_FEATURES = {
    "particle.frag": ["LIT"],
    "reflection.frag": ["PROBES", "AIMS_AT_EMITTER"],
}  # their passes switch these


def validate(*arguments):
    if not shutil.which("glslangValidator"):
        skip_or_fail("glslangValidator must be installed")
    result = subprocess.run(["glslangValidator", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("fragment", sorted(name for name in SOURCES if name.endswith(".frag")))
def test_each_variant_is_glsl_330_core_and_links(tmp_path, fragment):
    files = []
    for number, (features, variant) in enumerate(VARIANTS):
        switched = enumerate(OWN_FEATURES.get(fragment, ()))
        own = [OFF * (number >> bit & 1) + name for bit, name in switched]
        for name in (VERTEX_STAGES.get(fragment, "screen.vert"), fragment):
            text = assemble(SOURCES, name, [*features, *own], variant).text
            if len(features) == 1 and text.count(features[0]) == 1:
                continue  # the shader defines this feature and never reads it
            files.append(tmp_path / f"{number}-{name}")
            files[-1].write_text(text)
    validate(*files)
    validate("-l", *files[2:4])


def test_no_shader_hides_code_from_that_behind_the_preprocessor():
    assert [name for name, text in SOURCES.items() if "#if" in text] == []
