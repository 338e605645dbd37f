"""One camera's picture, with the heads and where they point."""

import cv2
import numpy as np

from roomgaze.commands.overlay.canvas import BACKGROUND, WHITE, Canvas, person_colour
from roomgaze.core.arrays import Image
from roomgaze.core.people import People
from roomgaze.geometry.angles import direction
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M

RING_M = 0.7 * HEAD_SIZE_M  # in radius: clear of the head, so that the face shows
ARROW_M = 0.7


class CameraTile:
    """Draws one camera's tile. It keeps the last picture, for ticks in which there is no new one."""

    def __init__(self, camera: Camera, width: int, height: int) -> None:
        scale = min(width / camera.width, height / camera.height)
        self._camera = camera.resized(round(camera.width * scale), round(camera.height * scale))
        self._picture: Image = np.zeros((self._camera.height, self._camera.width, 3), np.uint8)

    def show(self, image: Image) -> None:
        size = self._camera.width, self._camera.height
        self._picture = cv2.resize(image, size, interpolation=cv2.INTER_AREA)

    def draw(self, people: People) -> Image:
        camera, canvas = self._camera, Canvas(self._picture.copy())
        ahead = direction(people.yaw_deg, np.nan_to_num(people.pitch_deg))
        centres = camera.project(people.position_m)
        tails = camera.project(people.position_m + RING_M * ahead)
        tips = camera.project(people.position_m + ARROW_M * ahead)
        distances_m = np.linalg.norm(people.position_m - camera.position_m, axis=1)
        for row in np.argsort(-distances_m):
            if camera.sees(people.position_m[row : row + 1])[0]:
                colour = person_colour(people.ids[row])
                radius = camera.matrix[0, 0] * RING_M / distances_m[row]
                canvas.circle(centres[row], radius, colour, 2)
                canvas.text(str(people.ids[row]), centres[row] - (0, radius + 12), BACKGROUND, plate=colour)
                canvas.arrow(tails[row], tips[row], colour)
        canvas.text(camera.name, (0, 9), WHITE, align=0, plate=BACKGROUND)
        return canvas.image
