import cv2
import numpy as np
import pytest

from roomgaze.calibration.board import calibrate_board
from roomgaze.calibration.pattern import Board
from roomgaze.core.errors import InputError
from roomgaze.geometry.angles import direction
from roomgaze_tools.simulate.optics import aimed_camera
from testbed.running import roomgaze

SQUARE_PX = 60


def photograph(board, camera):
    """The board lies on the floor with its first inner corner at the origin."""
    pixels = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T.astype(float)
    rays = camera.rays(pixels)
    x, y, _ = (camera.position_m - rays * camera.position_m[2] / np.minimum(rays[:, 2:], -1e-6)).T
    source = (np.array([x, -y]) / board.square_m + 1) * SQUARE_PX - 0.5
    maps = source.reshape(2, camera.height, camera.width).astype(np.float32)
    grey = cv2.remap(cv2.blur(board.picture(SQUARE_PX), (3, 3)), *maps, cv2.INTER_LINEAR, borderValue=255)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)


def test_real_pictures_give_their_authors_focal_lengths(data):
    found = calibrate_board([data / "calibration/checkerboard_pose2sim"], Board((4, 7), 0.06), "pinhole", {})
    assert [camera.matrix[0, 0] for camera in found.cameras] == pytest.approx(
        [1681, 1674, 1682, 1675], rel=0.01
    )
    assert not found.posed


@pytest.mark.parametrize(("dictionary", "model"), [(None, "pinhole"), ("4X4_50", "fisheye")])
def test_a_board_in_the_hand_and_on_the_floor_gives_lenses_and_poses(tmp_path, dictionary, model):
    board, rng, middle_m = Board((6, 5), 0.1, dictionary), np.random.default_rng(0), np.array([0.25, -0.2, 0])

    def camera(yaw_deg, pitch_deg, distance_m):
        place_m = middle_m + distance_m * direction(yaw_deg, pitch_deg)
        return aimed_camera("", place_m, middle_m + rng.normal(0, 0.08, 3), 400, barrel=0.1, model=model)

    for number in range(6):
        picture = photograph(board, camera(rng.uniform(0, 360), rng.uniform(45, 75), 1.0))
        for name in ("cam1", "cam2"):
            cv2.imwrite(str(tmp_path / f"{name}_{number}.png"), picture)
    truth = [camera(20, 55, 1.3), camera(190, 60, 1.2)]
    for name, each in zip(("cam1", "cam2"), truth, strict=True):
        cv2.imwrite(str(tmp_path / f"{name}_Floor.png"), photograph(board, each))
    for found, each in zip(calibrate_board([tmp_path], board, model, {}).cameras, truth, strict=True):
        assert found.position_m == pytest.approx(each.position_m, abs=0.02)
        assert (found.model, found.matrix[0, 0]) == (model, pytest.approx(400, rel=0.01))


def test_a_board_that_was_never_tilted_is_refused(tmp_path):
    board = Board((6, 5), 0.1)
    for number in range(4):
        place_m = np.array([0.1 * number, -0.2, 1.2])
        cv2.imwrite(
            str(tmp_path / f"cam1_{number}.png"),
            photograph(board, aimed_camera("", place_m, place_m * (1, 1.001, 0), 400)),
        )
    with pytest.raises(InputError, match="Tilt the board"):
        calibrate_board([tmp_path], board, "pinhole", {})
    with pytest.raises(InputError, match=r"in 0 of 4 pictures.*--corners"):
        calibrate_board([tmp_path], Board((7, 6), 0.1), "pinhole", {})


def test_the_printed_board_is_on_the_smallest_paper_that_fits(tmp_path):
    result = roomgaze(
        "calibrate", "board", "--corners", "7x4", "--square-mm", "45", "--pdf", tmp_path / "board.pdf"
    )
    assert "A3" in result.stdout
    assert b"/MediaBox [ 0 0 1190.55" in (tmp_path / "board.pdf").read_bytes()
