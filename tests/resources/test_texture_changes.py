"""A change to a TextureMap shows in the next frame."""

import esper
import numpy as np
import pytest
from PIL import Image

from engine import Camera, GloamError, LightComponent, Material, Name, TextureMap

RED, GREEN = (255, 0, 0), (0, 255, 0)


def filled(color):
    return Image.new("RGB", (2, 2), color)


@pytest.fixture
def shown(app, gl):
    """Steps, and returns the colours of the maps that were drawn."""
    app.spawn(Camera(), position=(0, 0, 5))

    def shown(sampler="color_map"):
        gl.draws.clear()
        app.step()
        draws = [it for it in gl.draws if sampler.upper() in it.features]
        return {tuple(it.textures[sampler].texels.reshape(-1, 4)[0, :3].tolist()) for it in draws}

    return shown


@pytest.mark.parametrize(
    "green",
    [filled(GREEN), np.uint8([[GREEN]]), np.array([[GREEN]]), np.array([[(0.0, 1, 0, 1)]]), "file"],
)
def test_a_new_image_reaches_every_material_that_has_the_map(app, shown, tmp_path, green):
    if isinstance(green, str):
        filled(GREEN).save(green := tmp_path / "green.png")
    texture = TextureMap(filled(RED))
    app.spawn("cube", Material(color_map=texture))
    app.spawn("sphere", Material(color_map=texture, emissive_map=texture))
    assert shown() == {RED}
    texture.image = green
    assert shown() == shown("emissive_map") == {GREEN}


@pytest.mark.parametrize("image", [filled(RED), np.uint8([[RED]])])
@pytest.mark.parametrize("assigned", ["map", "image"])
def test_painting_shows_once_it_is_assigned_again(app, shown, image, assigned):
    material = Material(color_map=(texture := TextureMap(image := image.copy())))
    app.spawn("cube", material)
    if isinstance(image, np.ndarray):
        image[:] = GREEN
    else:
        image.paste(GREEN, (0, 0, 2, 2))
    assert shown() == {RED}
    if assigned == "map":
        material.color_map = texture
    else:
        texture.image = texture.image
    assert shown() == {GREEN}


@pytest.mark.parametrize("in_place", [True, False])
def test_a_new_image_in_every_frame_leaks_nothing_and_compiles_nothing(app, gl, shown, in_place):
    video = TextureMap(pixels := np.zeros((4, 4, 3), np.uint8))
    app.spawn("cube", Material(color_map=video, alpha_mode="mask"))
    app.spawn(LightComponent(), position=(0, 3, 0))
    counts = []
    for level in range(1, 12):
        pixels = pixels if in_place else pixels.copy()
        pixels[:] = level
        video.image = pixels
        assert shown() == {(level,) * 3}
        counts.append((dict(gl.live_objects), sum(it[0] == "glLinkProgram" for it in gl.calls)))
    assert counts[-1] == counts[4]
    assert counts[-1][1] == counts[0][1] > 0


def test_frames_made_from_one_scratch_image_keep_their_own_pixels(app, shown):
    frames = [TextureMap(scratch := filled(RED))]
    scratch.paste(GREEN, (0, 0, 2, 2))
    frames.append(TextureMap(scratch))
    scratch.close()
    app.spawn("cube", material := Material())
    for frame, color in zip(frames * 2, [RED, GREEN] * 2, strict=True):
        material.color_map = frame
        assert shown() == {color}


def test_an_option_may_be_assigned(app, gl, shown):
    app.spawn("cube", Material(color_map=(texture := TextureMap(filled(RED)))))
    shown()
    texture.offset = 0.25, 0
    shown()
    assert any("UV_TRANSFORMS" in draw.features for draw in gl.draws)
    assert repr(texture) == "TextureMap(<image>, offset=(0.25, 0.0))"


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("image", "gone.png", GloamError, "there is no texture"),
        ("image", None, TypeError, "needs a path"),
        ("image", np.zeros((2, 2, 5)), ValueError, "1 to 4 channels"),
        ("image", np.array([[256]]), ValueError, "0 to 255"),
        ("wrap", "tile", ValueError, "wrap must be one of"),
        ("ofset", (1, 1), AttributeError, "did you mean 'offset'"),
    ],
)
def test_a_wrong_value_is_refused_and_changes_nothing(name, value, error, message):
    texture = TextureMap(image := filled(RED))
    with pytest.raises(error, match=message):
        setattr(texture, name, value)
    assert (texture.image is image, repr(texture)) == (True, "TextureMap(<image>)")


def test_a_save_holds_the_new_image(app, tmp_path):
    filled(RED).save(tmp_path / "red.png")
    app.spawn(
        "cube", Material(color_map=(texture := TextureMap(tmp_path / "red.png"))), Name("box")
    )
    texture.image = filled(GREEN)
    app.save(tmp_path / "level.json")
    esper.clear_database()
    app.load(tmp_path / "level.json")
    assert app.get(app.find("box"), Material).color_map.image.getpixel((0, 0))[:3] == GREEN
