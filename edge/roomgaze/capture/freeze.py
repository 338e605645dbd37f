"""Whether a stream goes on repeating one picture."""

import math

import cv2

from roomgaze.capture.thumbnail import MARGIN_PX
from roomgaze.core.arrays import Image

KEY_FRAME_GAP_S = 20.0  # the longest that is supported; between key frames, a still room's pictures are equal
FROZEN_S = KEY_FRAME_GAP_S + 4.0
# x264, given one picture over and over, settles on the same result within 1.5 s of each key frame,
# and strays from it by up to 9 levels until then.
SETTLING_S, CODEC_LEVELS = 3.0, 16


class FreezeWatch:
    """A sensor's noise makes each of its key frames unique. A held picture comes back bit for bit."""

    def __init__(self) -> None:
        self.changed = False  # the last picture differs from the one before by more than a codec makes it
        self._last: Image | None = None
        self._held_s: dict[int, tuple[float, float]] = {}  # by hash: first and last seen twice in a row

    def is_frozen(self, time_s: float, thumbnail: Image) -> bool:
        """Take in the next picture."""
        last, self._last = self._last, (picture := thumbnail[MARGIN_PX:-MARGIN_PX])
        self._held_s = {key: span for key, span in self._held_s.items() if time_s - span[1] < SETTLING_S}
        change = math.inf if last is None else cv2.norm(picture, last, cv2.NORM_INF)
        self.changed = change > CODEC_LEVELS
        if self.changed:
            self._held_s = {}
        elif change == 0:
            key = hash(picture.tobytes())
            self._held_s[key] = self._held_s.get(key, [time_s])[0], time_s
        return any(last_s - first_s > FROZEN_S for first_s, last_s in self._held_s.values())
