from engine.lighting.convergence import Changed, Convergence


def phases(convergence, changes):
    return [convergence.step(changed).phases for changed in changes]


def walking():
    convergence = Convergence()
    phases(convergence, [Changed(view=True)] * 100)
    return convergence


def test_it_settles_some_time_after_the_last_change_and_paths_grow_longer_on_the_way():
    convergence, lengths = walking(), []
    while not convergence.is_settled:
        lengths.append(convergence.step(Changed()).path_length)
    assert (lengths[0], max(lengths), len(lengths)) == (1, 3, 255)
    convergence.step(Changed(lights=True))
    assert not convergence.is_settled


def test_the_probes_hurry_when_a_door_comes_to_rest_and_not_while_it_swings():
    steps = phases(walking(), [Changed(meshes=True)] * 10 + [Changed()] * 30)
    assert steps == [1] * 10 + [3] * 24 + [1] * 6


def test_a_blinking_light_hurries_the_probes_in_under_a_third_of_the_frames():
    steps = phases(walking(), [Changed(lights=True, dimmed=True)] * 850)
    assert 0 < steps.count(3) < len(steps) / 3


def test_probes_take_every_third_step_while_the_camera_is_slow_and_the_light_is_steady():
    convergence, slow = walking(), Changed(view=True, slowly=True)
    work = [convergence.step(slow)[:2] for _ in range(60)]
    assert set(work[:48]) == {(True, 1)}
    assert work[48:] == [(False, 0), (False, 0), (True, 1)] * 4
    assert convergence.step(slow._replace(lights=True))[:2] == (True, 1)
    assert phases(convergence, [slow] * 10) == [1] * 10
