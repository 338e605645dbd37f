"""The cameras in two rows beside the floor plan, and the file that they go into."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from roomgaze.commands.overlay.canvas import BACKGROUND
from roomgaze.commands.overlay.plan import PLAN_PX, FloorPlan
from roomgaze.commands.overlay.view import CameraTile
from roomgaze.commands.replay import Step
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.core.rate import TICK_HZ
from roomgaze.geometry.camera import Camera

TILE_HEIGHT_PX = PLAN_PX // 2
MAX_TILE_WIDTH_PX = 640
MAX_HOLD_S = 1.0  # a longer hole in the input is cut short


class Overlay:
    """Draws one picture for each step of a replay: the cameras beside the floor plan."""

    def __init__(self, room: RoomFile, cameras: Sequence[Camera], positions_m: Floats | None = None) -> None:
        """`positions_m`, shape (n, 3), are places that the plan must show besides the room and cameras."""
        widest = max((camera.width / camera.height for camera in cameras), default=0.0)
        self._tile_width = min(
            2 * round(widest * TILE_HEIGHT_PX / 2), MAX_TILE_WIDTH_PX
        )  # even, for the codec
        self._columns = math.ceil(len(cameras) / 2)
        self._views = [CameraTile(camera, self._tile_width, TILE_HEIGHT_PX) for camera in cameras]
        self._plan = FloorPlan(room, cameras, np.empty((0, 3)) if positions_m is None else positions_m)
        self.size = self._columns * self._tile_width + PLAN_PX, PLAN_PX

    def draw(self, step: Step) -> Image:
        """Call it for every step in turn: it remembers pictures and events."""
        image = np.full((PLAN_PX, self.size[0], 3), BACKGROUND, np.uint8)
        for frame in step.frames:
            self._views[frame.camera].show(frame.image)
        for index, view in enumerate(self._views):
            row, column = divmod(index, self._columns)
            tile = view.draw(step.state.people)
            top, left = row * TILE_HEIGHT_PX, column * self._tile_width
            image[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        image[:, -PLAN_PX:] = self._plan.draw(step.state, step.sensing)
        return image


def filmed(steps: Iterable[Step], overlay: Overlay, path: Path) -> Iterator[Step]:
    """Pass the steps on while drawing them into a video that plays at the input's speed."""
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: the video is an MP4 file. Give it a name that ends in .mp4.")
    # MPEG-4 part 2, since OpenCV's wheels have no H.264 encoder.
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    writer = cv2.VideoWriter(str(path.resolve()), cv2.CAP_FFMPEG, codec, TICK_HZ, overlay.size)
    if not writer.isOpened():
        raise InputError(f"{path}: cannot be written. Choose a folder that exists and that you may write to.")
    try:
        due_s, image = -math.inf, None
        for step in steps:
            if image is None or step.state.time_s - due_s > MAX_HOLD_S:
                due_s = step.state.time_s
            while image is not None and step.state.time_s - due_s > 0.5 / TICK_HZ:
                writer.write(image)
                due_s += 1 / TICK_HZ
            image = overlay.draw(step)
            writer.write(image)
            due_s += 1 / TICK_HZ
            yield step
    finally:
        writer.release()
