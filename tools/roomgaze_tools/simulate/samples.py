"""Training samples: cut-out heads for the pose network, and cluttered scenes for both networks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from roomgaze.core.arrays import Floats, Image, Ints
from roomgaze.core.people import POSTURES
from roomgaze.core.progress import progress
from roomgaze.geometry.angles import bearing, direction, elevation, wrap
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.vision.crops import cut_crops
from roomgaze_tools.photos import pictures_of_nobody
from roomgaze_tools.simulate.avatar import Avatar, Split, load_avatars, some_people
from roomgaze_tools.simulate.body import Body
from roomgaze_tools.simulate.clutter import Clutter, random_clutter
from roomgaze_tools.simulate.furniture import opaque
from roomgaze_tools.simulate.optics import aimed_camera
from roomgaze_tools.simulate.renderer import Canvas, Lighting
from roomgaze_tools.simulate.variety import random_body

# A tile is wider than the network's window, so that training can shift, turn and scale it.
TILE_PX, TILE_M = 80, 0.6
SCENE_PX, SCENE_FOCALS_PX = (512, 384), (280.0, 380.0, 520.0)
VIEWS_A_ROOM = 3
DECOYS_A_SCENE = 10
SHOWN, HIDDEN = 0.55, 0.15  # shares of a head in view: between them it is neither taught nor denied
DECOY_CLEARANCE_M = 0.24
PLAIN_M2, LOST_M2 = 0.11, 0.015  # the same for the area of a body in view; a whole one has about 0.5
# One person in a picture, in its pixels. NaN is unknown.
FIGURE = np.dtype(
    [
        ("box", float, 4),  # round what shows of them
        ("plain", bool),  # if not, they are neither taught nor denied
        ("head", float, 3),  # x, y and size, also where it is hidden
        ("head_shown", float),  # the share of it
        ("feet", float, 2),  # the floor between them
        ("feet_shown", float),
        ("posture", float),  # an index into POSTURES
    ]
)


def paste(cutout: Image, backdrop: Image) -> Image:
    """A cut-out on black, with its coverage as a fourth channel, over a backdrop."""
    uncovered = cv2.cvtColor(255 - cutout[..., 3], cv2.COLOR_GRAY2BGR)
    return cv2.add(cv2.cvtColor(cutout, cv2.COLOR_BGRA2BGR), cv2.multiply(backdrop, uncovered, scale=1 / 255))


@dataclass(frozen=True)
class Samples:
    """One split's files. Pictures are BGR and a fourth channel: how much of the pixel is a person."""

    busts: Image  # (n, TILE_PX, TILE_PX, 4), on black
    bust_angles: Floats  # (n, 4): view yaw, pitch, the camera's elevation from the head, the trunk's view yaw
    scenes: Image  # (n, height, width, 4)
    figures: NDArray[np.void]  # (n,) of FIGURE
    figure_scenes: Ints  # (n,) the scene of each
    tiles: Image  # (n, TILE_PX, TILE_PX, 4), cut from the scenes by the hub's own code
    tile_angles: Floats  # as `bust_angles`; yaw and pitch are NaN where the tile is no head

    @classmethod
    def load(cls, folder: Path) -> "Samples":
        files = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in cls.__annotations__}
        return cls(**{name: np.asarray(array) for name, array in files.items()})


def render_samples(
    data: Path, folder: Path, split: Split, busts: int, scenes: int, seed: int, people: int | None = None
) -> None:
    """Write one split's `Samples`, with a process for each kind."""
    bust_rng, scene_rng = np.random.default_rng([seed, *split.encode()]).spawn(2)
    avatars, photos = load_avatars(data, split), pictures_of_nobody(data)
    avatars = some_people(avatars, people, seed) if people else avatars
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:  # an OpenGL context does not survive a fork
        for job in (
            pool.submit(_write_busts, bust_rng, avatars, folder, busts),
            pool.submit(_write_scenes, scene_rng, avatars, photos, folder, scenes),
        ):
            job.result()


def _write_busts(rng: np.random.Generator, avatars: Sequence[Avatar], folder: Path, count: int) -> None:
    pictures = open_memmap(folder / "busts.npy", "w+", np.uint8, (count, TILE_PX, TILE_PX, 4))
    angles = np.empty((count, 4))
    lenses = {
        distance_m: _canvas(TILE_PX * distance_m / TILE_M, (TILE_PX, TILE_PX), 2.0)
        for distance_m in (1.0, 2.0, 3.0, 5.0)
    }
    for i in progress(range(count), "busts", disable=False, mininterval=10):
        body, distance_m = random_body(rng, avatars), float(rng.choice(list(lenses)))
        above_deg = rng.triangular(-5, 10, 45) if rng.random() < 0.7 else rng.uniform(-35, 80)
        position_m = body.head_m + distance_m * direction(0.0, above_deg)
        camera = aimed_camera("bust", position_m, body.head_m, 1.0)
        lighting = Lighting.random(rng, rng.random())
        pictures[i] = lenses[distance_m].render(body.pieces(bust=True), lighting, camera)
        angles[i] = _angles(body, camera)
    np.save(folder / "bust_angles.npy", angles)


def _write_scenes(
    rng: np.random.Generator, avatars: Sequence[Avatar], photos: Sequence[Image], folder: Path, count: int
) -> None:
    pictures = open_memmap(folder / "scenes.npy", "w+", np.uint8, (count, *SCENE_PX[::-1], 4))
    textures = [opaque(photo) for photo in photos]
    lenses = {focal_px: _canvas(focal_px, SCENE_PX, 1.6) for focal_px in SCENE_FOCALS_PX}
    figures, figure_scenes, tiles, angles = [], [], [], []
    for i in progress(range(count), "scenes", disable=False, mininterval=10):
        if i % VIEWS_A_ROOM == 0:
            room = random_clutter(rng, avatars, textures)
        focal_px = float(rng.choice(SCENE_FOCALS_PX))
        camera = aimed_camera("scene", *room.viewpoint(rng), focal_px, SCENE_PX)
        labelled = list(zip(room.bodies, range(255, 0, -8), strict=False))
        people = [piece for body, label in labelled for piece in body.pieces(label)]
        scene = lenses[focal_px].render(people + room.pieces, Lighting.random(rng, rng.random()), camera)
        seen = np.array([_figure(scene, camera, body, label) for body, label in labelled], FIGURE)
        shown, showing = seen["head_shown"], np.isfinite(seen["box"][:, 0])
        figures.append(seen[showing])
        figure_scenes += [i] * showing.sum()
        scene[..., 3] = (scene[..., 3] * (255 / labelled[-1][1])).clip(0, 255)
        pictures[i] = scene
        for center_m, label in _tile_places(rng, room, camera, shown):
            tiles.append(cut_crops(pictures[i], camera, center_m[None], TILE_M, TILE_PX)[0])
            angles.append(label)
    np.save(folder / "figures.npy", np.concatenate(figures))
    for name, rows in {"figure_scenes": figure_scenes, "tiles": tiles, "tile_angles": angles}.items():
        np.save(folder / f"{name}.npy", np.array(rows))


def _canvas(focal_px: float, size_px: tuple[int, int], oversampling: float) -> Canvas:
    return Canvas(aimed_camera("lens", np.zeros(3), np.ones(3), focal_px, size_px), oversampling)


def _angles(body: Body, camera: Camera) -> Floats:
    to_camera = camera.position_m - body.head_m
    yaw_deg, trunk_deg = wrap(np.array([body.posture.yaw_deg, body.trunk_yaw_deg]) - bearing(to_camera))
    return np.array([yaw_deg, body.posture.pitch_deg, elevation(to_camera), trunk_deg])


def _figure(scene: Image, camera: Camera, body: Body, label: int) -> tuple[object, ...]:
    """A FIGURE, from the pixels that carry the body's label. It has no box if next to nothing shows."""
    # Opened, since an edge blends labels, and so may carry someone else's.
    owned = cv2.morphologyEx(np.uint8(255) * (scene[..., 3] == label), cv2.MORPH_OPEN, np.ones((2, 2)))
    px_a_m = camera.matrix[0, 0] / np.linalg.norm(body.head_m - camera.position_m)
    area_m2, (x, y, width, height) = cv2.countNonZero(owned) / px_a_m**2, cv2.boundingRect(owned)
    head_shown = _share_owned(owned, camera, body.head_m, 0.55 * HEAD_SIZE_M)
    feet_shown = max(_share_owned(owned, camera, ankle_m, 0.06) for ankle_m in body.ankles_m) > 0.3
    return (
        (x - 1, y - 1, x + width, y + height) if area_m2 > LOST_M2 else (np.nan,) * 4,
        area_m2 > PLAIN_M2 or head_shown > SHOWN,
        (*camera.project(body.head_m), px_a_m * HEAD_SIZE_M),
        head_shown,
        camera.project(body.ankles_m.mean(axis=0) * (1, 1, 0)),
        feet_shown and body.posture.name != "lying",
        POSTURES.index(body.posture.name),
    )


def _share_owned(owned: Image, camera: Camera, center_m: Floats, window_m: float) -> float:
    if not camera.sees(center_m):
        return 0.0
    return (
        float(cut_crops(cv2.cvtColor(owned, cv2.COLOR_GRAY2BGR), camera, center_m[None], window_m, 8).mean())
        / 255
    )


def _tile_places(
    rng: np.random.Generator, room: Clutter, camera: Camera, shown: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Heads in view, and decoys: places on bodies and furniture that are well away from any such head."""
    heads_m = np.array([body.head_m for body in room.bodies])
    for body, share in zip(room.bodies, shown, strict=True):
        if share > SHOWN:
            yield body.head_m, _angles(body, camera)
    on_bodies = rng.choice(heads_m, DECOYS_A_SCENE) + rng.normal(
        (0, 0, -0.4), (0.2, 0.2, 0.4), (DECOYS_A_SCENE, 3)
    )
    on_things = rng.permutation(room.lures_m)
    decoys_m = rng.permutation(np.concatenate([on_bodies, on_things, heads_m[shown <= HIDDEN]]))
    for decoy_m in decoys_m[camera.sees(decoys_m)][:DECOYS_A_SCENE]:
        to_heads, to_decoy = heads_m[shown > HIDDEN] - camera.position_m, decoy_m - camera.position_m
        off_sight_m = np.linalg.norm(np.cross(to_heads, to_decoy), axis=1) / np.linalg.norm(to_heads, axis=1)
        if np.linalg.norm(to_decoy) > 1.0 and (off_sight_m > DECOY_CLEARANCE_M).all():
            yield decoy_m, np.array([np.nan, np.nan, elevation(-to_decoy), np.nan])
