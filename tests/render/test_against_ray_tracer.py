import numpy as np
import pytest

from truth import judge, scenes


@pytest.mark.parametrize("name", [*scenes.SHADOWS, *scenes.LIGHTING])
def test_the_picture_matches_the_ray_tracer(real_gl, either_tuning, tmp_path, name):
    figures = judge.measure(name, 1, tmp_path)
    assert {key: value for key, value in figures.items() if value > judge.LIMITS[key]} == {}


@pytest.mark.parametrize(("level", "figure"), [(1, "leak"), (0, "acne")])
def test_the_judge_refuses_a_picture_with_no_shadow_or_no_light(level, figure):
    flat = np.full((judge.WIDTH * judge.HEIGHT, 3), level)
    figures = judge.traced("sun", 1)[1](flat)
    assert figures[figure] == 100
    assert figures["wrong"] > judge.LIMITS["wrong"]
