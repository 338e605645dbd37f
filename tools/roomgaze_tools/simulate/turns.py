"""Fitzpatrick's protocol: someone sits close to a camera, faces it, and turns or only shifts their head."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.progress import progress
from roomgaze.geometry.camera import Camera
from roomgaze_tools.crops import Crop, crops_of_view, write_crops
from roomgaze_tools.simulate.avatar import Avatar
from roomgaze_tools.simulate.behaviour import wander
from roomgaze_tools.simulate.body import Body, Posture
from roomgaze_tools.simulate.film import NOISE_LEVELS
from roomgaze_tools.simulate.optics import aimed_camera
from roomgaze_tools.simulate.recording import encode
from roomgaze_tools.simulate.renderer import Canvas, Lighting
from roomgaze_tools.simulate.samples import paste
from roomgaze_tools.simulate.scene import AXES, TURNS
from roomgaze_tools.simulate.stills import groups_of

FPS, SIZE_PX, FOCAL_PX = 15, (320, 240), 330.0
MOVEMENTS = "movements.csv"
TURNS_DEG = (30.0, 25.0), (65.0, 45.0)  # the least yaw and pitch, and the most
ASTRAY_DEG, SWAY_DEG = 4.0, 1.0
SHIFTS_M, DRIFT_M = (0.05, 0.15), 0.012  # of a shift, and of a head while it turns
REST_S, MOVE_S, HOLD_S = 0.6, (0.35, 0.7), 0.6


def write_turns(
    avatars: Sequence[Avatar], backdrops: Sequence[Image], folder: Path, repeats: int, seed: int
) -> None:
    """A video for each avatar; what each movement was; and a labelled crop from the end of each turn."""
    rng, crops = np.random.default_rng(seed), list[Crop]()
    canvas = Canvas(aimed_camera("lens", np.zeros(3), np.ones(3), FOCAL_PX, SIZE_PX))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / MOVEMENTS).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["video", "movement", "start_s", "end_s"])
        for avatar in progress(avatars, "turns"):
            name, kinds = avatar.traits["identity"], rng.permutation([*TURNS, "shift"] * repeats).tolist()
            paths = [_path(rng, kind) for kind in kinds]
            ends = np.cumsum([len(path) for path in paths])
            head_m = Body(avatar, Posture(seated=1.0)).head_m
            place_m = head_m + rng.uniform((0.8, -0.05, -0.05), (1.2, 0.05, 0.1))
            camera = aimed_camera(name, place_m, head_m + rng.normal(0, 0.02, 3), FOCAL_PX, SIZE_PX)
            shots = list(_shots(rng, avatar, np.concatenate(paths), canvas, camera, backdrops))
            encode((picture for _, picture in shots), camera, FPS, folder / f"{name}.mp4")
            for kind, path, end in zip(kinds, paths, ends, strict=True):
                table.writerow([f"{name}.mp4", kind, f"{(end - len(path)) / FPS:.2f}", f"{end / FPS:.2f}"])
                if kind != "shift":
                    body, picture = shots[end - len(path) + int(np.abs(path).sum(axis=1).argmax())]
                    crops += _crops(body, picture, camera)
    write_crops(crops, folder)


def _path(rng: np.random.Generator, kind: str) -> Floats:
    """(frames, 4): yaw, pitch, and the way sideways and upward. At rest, out, held, and back."""
    reach_deg, goal = rng.uniform(*TURNS_DEG), np.r_[0.0, 0.0, rng.normal(0, DRIFT_M, 2)]
    if kind == "shift":
        angle = rng.uniform(0, 2 * np.pi)
        goal[2:] = rng.uniform(*SHIFTS_M) * np.array([np.cos(angle), np.sin(angle)])
    else:
        goal[:2] = np.multiply(AXES[TURNS.index(kind)], reach_deg) + rng.normal(0, ASTRAY_DEG, 2)
    out = (1 - np.cos(np.linspace(0, np.pi, round(rng.uniform(*MOVE_S) * FPS)))) / 2
    return np.outer(np.r_[np.zeros(round(REST_S * FPS)), out, np.ones(round(HOLD_S * FPS)), out[::-1]], goal)


def _shots(
    rng: np.random.Generator,
    avatar: Avatar,
    path: Floats,
    canvas: Canvas,
    camera: Camera,
    backdrops: Sequence[Image],
) -> Iterator[tuple[Body, Image]]:
    lighting, noise = Lighting.random(rng, rng.uniform(0, 0.5)), np.empty((*SIZE_PX[::-1], 3), np.int8)
    backdrop = cv2.resize(backdrops[int(rng.integers(len(backdrops)))], SIZE_PX, interpolation=cv2.INTER_AREA)
    noise[:] = rng.normal(0, NOISE_LEVELS, noise.shape).round()
    sway_deg = SWAY_DEG * wander((3, len(path)), 3 * FPS, rng)
    for (yaw_deg, pitch_deg, left_m, up_m), sway in zip(path, sway_deg.T, strict=True):
        yaw_deg, pitch_deg, roll_deg = np.add((yaw_deg, pitch_deg, 0.0), sway)
        posture = Posture((0.0, left_m), 0.0, yaw_deg, pitch_deg, roll_deg, seated=1.0, lift_m=up_m)
        body = Body(avatar, posture)
        picture = paste(canvas.render(body.pieces(bust=True), lighting, camera), backdrop)
        yield body, cv2.add(picture, np.roll(noise, rng.integers(noise.size)), dtype=cv2.CV_8U)


def _crops(body: Body, picture: Image, camera: Camera) -> Iterator[Crop]:
    angles_deg = np.array([[body.posture.yaw_deg, body.posture.pitch_deg]])
    return crops_of_view(picture, camera, body.head_m[None], angles_deg, [(groups_of(body), camera.name)])
