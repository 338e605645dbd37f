"""From another tool's units and axes to the room's. It decides only where one reading alone is plausible."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.geometry.camera import Camera, moved

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001}
# Turns that bring each axis to +z.
AXES = {
    "z": np.eye(3),
    "-z": np.diag([1.0, -1, -1]),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "-x": np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
}
FROM_CAMERAS = "cameras"  # as `--up`: they hang level
SPANS_M = (0.8, 25.0)  # between the cameras of a room
CAMERA_HEIGHTS_M = (0.2, 8.0)


def in_room_frame(
    cameras: Sequence[Camera], units: str | None, up: str | None, first_height_m: float | None
) -> list[Camera]:
    """`first_height_m` is the first camera's, and is needed where the origin is not on the floor."""
    places = np.array([camera.position_m for camera in cameras])
    scale = UNITS_M[units or _units(places)]
    at_a_camera = (scale * np.linalg.norm(places, axis=1)).min() < CAMERA_HEIGHTS_M[0]
    if at_a_camera and (up is None or first_height_m is None):
        raise InputError(
            "the origin is at a camera, so the file tells neither up nor the floor. Add --up with an axis, "
            f'or with "{FROM_CAMERAS}" if they hang level, and --camera-height with the metres of '
            f'"{cameras[0].name}".'
        )
    turn = _level(cameras) if up == FROM_CAMERAS else AXES[up or _up(cameras, scale * places)]
    lift_m = 0.0 if first_height_m is None else first_height_m - scale * (turn @ places[0])[2]
    return moved(cameras, turn, np.array([0, 0, lift_m]), scale)


def _units(places: Floats) -> str:
    span = np.linalg.norm(places[:, None] - places, axis=2).max()
    fitting = [name for name, unit_m in UNITS_M.items() if SPANS_M[0] < span * unit_m < SPANS_M[1]]
    if len(fitting) != 1:
        choices = " or ".join(f"--units {name}" for name in fitting or UNITS_M)
        raise InputError(f"the cameras are up to {span:.4g} apart, in units that are unclear. Add {choices}.")
    return fitting[0]


def _up(cameras: Sequence[Camera], places_m: Floats) -> str:
    """The axis along which all cameras are above the origin, and most are the right way up."""
    tops = -np.array([camera.rotation[1] for camera in cameras])
    fitting = [
        name
        for name, turn in AXES.items()
        if ((places_m @ turn[2] > CAMERA_HEIGHTS_M[0]) & (places_m @ turn[2] < CAMERA_HEIGHTS_M[1])).all()
        and np.median(tops @ turn[2]) > 0.6
    ]
    if len(fitting) != 1:
        raise InputError(
            f"which way is up is unclear. Add --up with one of {', '.join([*AXES, FROM_CAMERAS])}."
        )
    return fitting[0]


def _level(cameras: Sequence[Camera]) -> Floats:
    """Up is square to the rows of each level camera's picture."""
    _, strengths, axes = np.linalg.svd([camera.rotation[0] for camera in cameras])
    if len(cameras) < 2 or strengths[1] < 0.25:
        raise InputError(
            "the cameras face along one line, which does not show the way up. Give --up an axis."
        )
    up = axes[2] * np.sign(-axes[2] @ sum(camera.rotation[1] for camera in cameras))
    return np.asarray(Rotation.align_vectors([[0, 0, 1]], [up])[0].as_matrix())
