from engine import Transform


def test_the_door_blocks_the_way_until_it_is_opened(mock_app):
    mock_app.load("main.py")
    player = mock_app.get(mock_app.camera, Transform)
    mock_app.hold("w", seconds=3)
    assert player.position.z > -3
    mock_app.tap("e")
    mock_app.hold("w", seconds=2)
    assert player.position.z < -4
