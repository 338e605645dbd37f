"""The cameras in two rows beside the floor plan, and the file that they go into."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from roomgaze.capture.decoder import open_video
from roomgaze.commands.overlay.canvas import BACKGROUND
from roomgaze.commands.overlay.encoder import Vp9Writer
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
MAX_WAITING = 4  # pictures, for the encoder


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
        self._blank = np.full((PLAN_PX, self.size[0], 3), BACKGROUND, np.uint8)

    def draw(self, step: Step) -> Image:
        """Call it for every step in turn: it remembers pictures and events."""
        image = self._blank.copy()
        for frame in step.frames:
            self._views[frame.camera].show(frame.image)
        for index, view in enumerate(self._views):
            row, column = divmod(index, self._columns)
            view.draw(image[row * TILE_HEIGHT_PX :, column * self._tile_width :], step.state.people)
        self._plan.draw(image[:, -PLAN_PX:], step.state, step.sensing)
        return image


def filmed(steps: Iterable[Step], overlay: Overlay, path: Path) -> Iterator[Step]:
    """Pass the steps on while drawing them into a video that plays at the input's speed."""
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: the video is an MP4 file. Give it a name that ends in .mp4.")
    # Encoding is half of the work, so it goes on beside the next step.
    with closing(Vp9Writer(path, overlay.size, round(TICK_HZ))) as writer, ThreadPoolExecutor(1) as beside:
        writes = deque[Future[None]]()
        due_s, image = -math.inf, None
        for step in steps:
            if image is None or step.state.time_s - due_s > MAX_HOLD_S:
                due_s = step.state.time_s
            while image is not None and step.state.time_s - due_s > 0.5 / TICK_HZ:
                writes.append(beside.submit(writer.write, image))
                due_s += 1 / TICK_HZ
            image = overlay.draw(step)
            writes.append(beside.submit(writer.write, image))
            due_s += 1 / TICK_HZ
            while len(writes) > MAX_WAITING:
                writes.popleft().result()
            yield step
        for write in writes:
            write.result()
    if image is not None and not open_video(str(path.resolve())).isOpened():  # the writer says nothing
        raise InputError(f"{path}: cut short, so it cannot be played. Make room, or write to another disk.")
