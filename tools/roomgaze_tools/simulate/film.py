"""A camera in a rendered room: its light, its sensor's noise, and its night mode."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from roomgaze.core.arrays import Image
from roomgaze.geometry.camera import Camera
from roomgaze_tools.simulate.mesh import Piece
from roomgaze_tools.simulate.renderer import LAMPS, Canvas, Lighting

NOISE_LEVELS, NIGHT_NOISE_LEVELS = 2.5, 6.0  # as standard deviations
INFRARED = np.tile([0.1, 0.2, 0.7], (3, 1))  # BGR to grey: of these, red is most like infrared
JPEG_QUALITY = 70  # about as rough as a camera's H.264


class Film:
    """With no `lighting` it is night, and the camera's own infrared lamp lights the room."""

    def __init__(self, camera: Camera, lighting: Lighting | None, rng: np.random.Generator) -> None:
        self.camera, self.night = camera, lighting is None
        self._canvas, self._rng = Canvas(camera), rng
        from_lens = np.tile(-camera.rotation[2], (LAMPS, 1))
        self._lighting = lighting or Lighting(
            np.full(3, 0.12), np.full(3, 0.08), from_lens, np.full((LAMPS, 3), 0.25)
        )
        shape = (2 * camera.height, 2 * camera.width, 1 if self.night else 3)
        noise = rng.normal(0, NIGHT_NOISE_LEVELS if self.night else NOISE_LEVELS, shape)
        self._noise = np.broadcast_to(noise.round(), (*shape[:2], 3)).astype(np.int8, order="C")

    def expose(self, pieces: Iterable[Piece], backdrop: Sequence[Piece]) -> Image:
        """Without noise."""
        rendered = self._canvas.render(pieces, self._lighting, self.camera, backdrop)
        picture = cv2.cvtColor(rendered, cv2.COLOR_BGRA2BGR)
        return cv2.transform(picture, INFRARED) if self.night else picture

    def develop(self, picture: Image) -> Image:
        """With fresh noise."""
        height, width = picture.shape[:2]
        y, x = self._rng.integers((height, width))
        return cv2.add(picture, self._noise[y : y + height, x : x + width], dtype=cv2.CV_8U)


def compressed(picture: Image) -> Image:
    """For pictures that go into no video."""
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
