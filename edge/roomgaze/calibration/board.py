"""Lenses from pictures of a board in the hand, and poses from one on the floor."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from roomgaze.calibration.marquardt import LeastSquares
from roomgaze.calibration.pattern import Board, BoardCorners
from roomgaze.calibration.result import Calibration
from roomgaze.capture.decoder import open_video
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress
from roomgaze.geometry.camera import Camera

PICTURES, VIDEOS = (".jpg", ".jpeg", ".png", ".bmp"), (".mp4", ".mkv", ".avi", ".mov")
FLOOR = "floor"  # in the name of a picture of the board on the floor
MIN_VIEWS, MAX_VIEWS = 4, 40
MAX_ERROR = 1.5 / 640  # as a share of the picture's longer side
MAX_FOCAL_DOUBT = 0.02
MIN_TILT_DEG = 10.0  # between two views; a board that is never tilted does not show the focal length
CORNER_NOISE_PX, STEPS = 0.1, 100  # it stops at a step that gains next to nothing against this noise

LensModel = Literal["pinhole", "fisheye"]


def calibrate_board(
    paths: Sequence[Path], board: Board, model: LensModel, lenses: Mapping[str, Camera]
) -> Calibration:
    """A camera in `lenses` needs only its picture of the floor."""
    cameras, notes, floors = [], [], {}
    for name, files in _by_camera(paths).items():
        if name in lenses:
            camera, note = lenses[name], "lens as given"
        else:
            camera, note = _lens(
                name, [file for file in files if FLOOR not in file.stem.lower()], board, model
            )
        if floor := next((file for file in files if FLOOR in file.stem.lower()), None):
            floors[name] = floor
        cameras.append(camera)
        notes.append(note)
    if not floors:
        return Calibration(cameras, notes, posed=False)
    if missing := [camera.name for camera in cameras if camera.name not in floors]:
        raise InputError(
            f'camera "{missing[0]}": no picture has "{FLOOR}" in its name. Add one, as the others have.'
        )
    if not board.has_one_way_up:
        raise InputError(
            "this board looks the same from both ends, so it cannot place cameras. Use a ChArUco board, or "
            "one with an odd and an even count of corners. For the lenses alone, leave out the floor "
            "pictures."
        )
    posed = [_posed(camera, floors[camera.name], board) for camera in cameras]
    return Calibration(
        [camera for camera, _ in posed], [f"{a}; {b}" for a, (_, b) in zip(notes, posed, strict=True)]
    )


def _by_camera(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """A file's camera is the folder that it is in below the one given, or else the start of its name."""
    files = defaultdict(list)
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.suffix.lower() in PICTURES + VIDEOS:
                numbered = re.search(r"(?i)cam(era)?[_-]?\d+", file.stem)
                nested = path.is_dir() and file.parent != path
                files[
                    file.parent.name if nested else numbered[0] if numbered else file.stem.split("_")[0]
                ].append(file)
    if not files:
        raise InputError(
            f"{paths[0]}: no pictures or videos there. Name them like cam1_01.jpg and cam1_floor.jpg."
        )
    return files


def _pictures(file: Path) -> Iterator[Image]:
    if file.suffix.lower() in PICTURES:
        if not file.is_file() or (picture := cv2.imread(str(file))) is None:
            raise InputError(f"{file}: missing, or not a picture. Copy it again, or leave it out.")
        yield picture
        return
    video = open_video(str(file.resolve()))
    stride, number = int(video.get(cv2.CAP_PROP_FRAME_COUNT)) // MAX_VIEWS + 1, 0
    while video.grab():
        if (number := number + 1) % stride == 0:
            yield video.retrieve()[1]


def _lens(name: str, files: Sequence[Path], board: Board, model: LensModel) -> tuple[Camera, str]:
    pictures = progress((picture for file in files for picture in _pictures(file)), name, unit=" pictures")
    found = [(picture.shape[1::-1], board.find(picture)) for picture in pictures]
    views = [corners for _, corners in found if corners]
    if len(views) < MIN_VIEWS:
        raise InputError(
            f'camera "{name}": the board is in {len(views)} of {len(found)} pictures, and a lens needs '
            f"{MIN_VIEWS}. Check --corners, which counts inner ones, and hold the board closer. Or give "
            "--lenses."
        )
    if len(sizes := {size for size, corners in found if corners}) > 1:
        raise InputError(f'camera "{name}": its pictures differ in size. Take all from the same stream.')
    camera, error_px, doubt = _fit_lens(name, sizes.pop(), views[:: len(views) // MAX_VIEWS + 1], model)
    if error_px > MAX_ERROR * max(camera.width, camera.height):
        raise InputError(
            f'camera "{name}": the corners miss by {error_px:.1f} px. Use a flat board, and hold it still'
            + (". For a very wide lens, add --fisheye." if model == "pinhole" else ".")
        )
    if not doubt < MAX_FOCAL_DOUBT:
        raise InputError(
            f'camera "{name}": the pictures leave its focal length open. Tilt the board more ways.'
        )
    return camera, f"error {error_px:.2f} px in {len(views)} pictures"


def _fit_lens(
    name: str, size: tuple[int, int], views: Sequence[BoardCorners], model: LensModel
) -> tuple[Camera, float, float]:
    """With its RMS error, and the relative doubt about its focal length.

    Two radial terms: more would bend wildly in the parts of the picture that the board never reached.
    The unknowns are each view's pose, and then the lens.
    """
    project = cv2.fisheye.projectPoints if model == "fisheye" else cv2.projectPoints

    def lens(values: Floats) -> Camera:
        fx, fy, cx, cy, k1, k2 = values[-6:]
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        return Camera(name, *size, matrix, np.array([k1, k2, 0, 0]), np.eye(3), np.zeros(3), model)

    def misses_px(values: Floats) -> Floats:
        camera = lens(values)
        shown = (
            project(view.board_m[:, None], pose[:3], pose[3:], camera.matrix, camera.distortion)[0][:, 0]
            - view.pixels
            for view, pose in zip(views, values[:-6].reshape(-1, 6), strict=True)
        )
        return np.concatenate([*shown]).ravel()

    def start(focal_px: float) -> Floats:
        values = np.array([focal_px, focal_px, size[0] / 2, size[1] / 2, 0, 0])
        return np.concatenate([*(_board_pose(lens(values), view) for view in views), values])

    first = min(
        map(start, max(size) * np.geomspace(0.4, 3, 12)),
        key=lambda values: np.square(misses_px(values)).sum(),
    )
    view = np.repeat(np.arange(len(views)), [each.pixels.size for each in views])  # of each residual
    problem = LeastSquares(
        lambda trials: np.array(list(map(misses_px, trials))),
        np.vstack([6 * owner + np.arange(6)[:, None] for owner in (view, np.full_like(view, len(views)))]),
        np.full(len(view), CORNER_NOISE_PX**-2),
        first,
        np.full(len(first), 1e6),
    )
    values = problem.minimum(first, STEPS)
    error_px = float(np.sqrt(2 * np.square(misses_px(values)).mean()))
    normals = Rotation.from_rotvec(values[:-6].reshape(-1, 6)[:, :3]).apply([0, 0, 1])
    tilted = (normals @ normals.T).min() < np.cos(np.radians(MIN_TILT_DEG))
    focal_sigma_px = error_px / CORNER_NOISE_PX * np.sqrt(np.abs(problem.covariance(values, 6)[-6, 0]))
    return lens(values), error_px, float(focal_sigma_px / values[-6]) if tilted else np.inf


def _board_pose(lens: Camera, view: BoardCorners) -> Floats:
    """Its rotation vector, then its translation."""
    rays = lens.rays(view.pixels) @ lens.rotation.T
    _, rotation, translation = cv2.solvePnP(view.board_m, rays[:, :2] / rays[:, 2:], np.eye(3), np.zeros(4))
    return np.append(rotation, translation)


def _posed(lens: Camera, file: Path, board: Board) -> tuple[Camera, str]:
    picture = next(_pictures(file), None)
    if picture is None or (view := board.find(picture)) is None:
        raise InputError(f"{file}: no board in it. Use a larger one, or: roomgaze calibrate walk")
    if not lens.fits(*picture.shape[1::-1]):
        raise InputError(
            f"{file}: not the shape of the lens's {lens.width}x{lens.height}. Use the same stream."
        )
    lens = lens.resized(*picture.shape[1::-1])
    pose = _board_pose(lens, view)
    camera = replace(lens, rotation=Rotation.from_rotvec(pose[:3]).as_matrix(), translation_m=pose[3:])
    error_px = float(np.sqrt(2 * np.square(camera.project(view.board_m) - view.pixels).mean()))
    if not error_px < MAX_ERROR * max(lens.width, lens.height):
        raise InputError(
            f"{file}: the corners miss by {error_px:.1f} px. Lay the board flat, and check the lens."
        )
    return camera, f"error {error_px:.2f} px on the floor"
