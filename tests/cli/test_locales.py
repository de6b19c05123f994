"""The command works with any text, whatever encoding the locale or a pipe has."""

import shutil

import pytest

from gltf_builder import skinned_arm
from host import ROOT

LOCALES = {
    "a pipe on a Western Windows": {"PYTHONIOENCODING": "cp1252"},
    "ASCII": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
}
SCRIPT = """
def setup(app):
    print("안녕")
    app.play("beep.wav")
    app.spawn("arm.glb", name="팔")
    app.save("save.json")
    app.load("save.json")
"""


# The first is the suite's one command that draws with every default, and so settles bounce light.
@pytest.mark.parametrize(
    ("locale", "flags"), [*zip(LOCALES.values(), ([], ["--view=depth"]), strict=True)], ids=LOCALES
)
def test_a_game_with_a_korean_name_is_made_and_drawn(real_gl, gloam, tmp_path, locale, flags):
    strict = locale | {"PYTHONWARNDEFAULTENCODING": "1"}  # any file that is opened by the locale
    made = gloam("new", "게임", **strict)
    assert (made.returncode, made.stderr, "gloam run" in made.stdout) == (0, "", True)
    shutil.copytree(ROOT / "tests/scenes", tmp_path / "게임", dirs_exist_ok=True)
    (tmp_path / "게임/main.py").write_text(SCRIPT, "utf-8")
    drawn = gloam("render", "게임/main.py", "-o", "게임/그림.png", "--size=8x8", *flags, **strict)
    assert (drawn.returncode, drawn.stderr, drawn.stdout) == (0, "", "\\uc548\\ub155\n")
    assert (tmp_path / "게임/그림.png").is_file()


@pytest.mark.parametrize(("encoding", "shown"), [("utf-8", "걷기"), ("ascii", "\\uac77\\uae30")])
def test_a_clips_name_is_escaped_only_where_it_must_be(gloam, tmp_path, encoding, shown):
    model = skinned_arm()
    model["animations"][0]["name"] = "걷기"
    file = model.save(tmp_path / "arm.glb")
    assert f"'{shown}'" in gloam("info", file, PYTHONIOENCODING=encoding).stdout
