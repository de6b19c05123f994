from engine.pacing import Pacer


def scales(frames):
    pacer = Pacer()
    return [pacer.next_scale(seconds, moving=moving) for seconds, moving in frames]


def test_quick_frames_stay_whole():
    assert scales([(0.02, True)] * 3) == [1, 1, 1]


def test_slow_frames_shrink_while_the_player_moves_and_are_whole_again_at_rest():
    frames = [(0.2, False), (0.2, True), (0.05, True), (0.2, False), (0.2, False)]
    assert scales(frames) == [1, 0.5, 0.5, 0.5, 1]
