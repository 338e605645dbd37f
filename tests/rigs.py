"""Small cameras, recordings and rooms, made on the spot."""

import cv2
import numpy as np

from roomgaze.files.cameras import write_cameras
from roomgaze.geometry.camera import Camera, upright_axes
from testbed.running import write_room
from testbed.servers import HOST, free_port

CORNERS_M = [(0.0, 0.0, 2.4), (5.0, 0.0, 2.4), (5.0, 4.0, 2.4), (0.0, 4.0, 2.4)]
DARKEST, GREY_STEP = 32, 7  # a darker picture would count as black


def corner_cameras(count=4):
    """320x240 cameras in the corners of a room of 5 by 4 m, aimed at its middle."""
    matrix = np.array([[240.0, 0.0, 159.5], [0.0, 240.0, 119.5], [0.0, 0.0, 1.0]])
    cameras = []
    for number, position_m in enumerate(np.array(CORNERS_M[:count]), start=1):
        rotation = upright_axes((2.5, 2.0, 1.2) - position_m)
        cameras.append(
            Camera(f"cam{number}", 320, 240, matrix, np.zeros(5), rotation, -rotation @ position_m)
        )
    return cameras


def pattern(size=(320, 240), seed=0):
    """Patches from -16 to 16, with a mean of 0, that stand for a room. They are the same at any size."""
    patches = np.random.default_rng(seed).permutation(np.linspace(-16, 16, 13 * 17)).reshape(13, 17)
    return np.dstack([cv2.resize(patches, size, interpolation=cv2.INTER_NEAREST).round()] * 3)


def write_video(path, seconds=1.0, fps=15, size=(320, 240)):
    """Each frame has its own brightness, from which `frame_number` tells which it is."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    for number in range(round(seconds * fps)):
        writer.write((pattern(size) + min(DARKEST + number * GREY_STEP, 239)).astype(np.uint8))
    writer.release()
    return path


def frame_number(image):
    return round((image.mean() - DARKEST + 2) / GREY_STEP)  # the codec darkens by about 2


def write_recording(folder, count=2, **video):
    folder.mkdir(exist_ok=True)
    cameras = corner_cameras(count)
    write_cameras(folder / "cameras.json", cameras)
    for camera in cameras:
        write_video(folder / f"{camera.name}.mp4", **video)
    return folder


def unplugged_room(folder, port):
    """A room file with two cameras, neither of which answers."""
    write_cameras(folder / "cameras.json", corner_cameras(2))
    urls = dict.fromkeys(["cam1", "cam2"], f"rtsp://{HOST}:{free_port()}/stream")
    return write_room(folder, folder / "cameras.json", port, urls)
