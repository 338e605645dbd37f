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
        # Averaging over areas is only quick for a whole factor, and a halving at most needs none.
        if (factor := image.shape[1] // self._camera.width) > 1:
            image = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        cv2.resize(image, (self._camera.width, self._camera.height), self._picture)

    def draw(self, image: Image, people: People) -> None:
        """Into the top left of `image`."""
        camera, canvas = self._camera, Canvas(image[: self._camera.height, : self._camera.width])
        canvas.image[:] = self._picture
        ahead = direction(people.yaw_deg, np.where(np.isnan(people.pitch_deg), 0.0, people.pitch_deg))
        tails, tips = camera.project(people.position_m + np.multiply.outer((RING_M, ARROW_M), ahead))
        centres, distances_m = (
            camera.project(people.position_m),
            np.linalg.norm(people.position_m - camera.position_m, axis=1),
        )
        for row in np.argsort(-distances_m):
            if 0 <= centres[row, 0] < camera.width and 0 <= centres[row, 1] < camera.height:
                colour = person_colour(people.ids[row])
                radius = camera.matrix[0, 0] * RING_M / distances_m[row]
                canvas.circle(centres[row], radius, colour, 2)
                canvas.text(str(people.ids[row]), centres[row] - (0, radius + 12), BACKGROUND, plate=colour)
                canvas.arrow(tails[row], tips[row], colour)
        canvas.text(camera.name, (0, 9), WHITE, align=0, plate=BACKGROUND)
