"""Whether a stream goes on repeating one picture."""

import cv2

from roomgaze.core.arrays import Image
from roomgaze.core.thumbnail import MARGIN_PX

KEY_FRAME_GAP_S = 20.0  # the longest that is supported; between key frames, a still room's pictures are equal
USUAL_GAP_S = 2.0  # between key frames
FROZEN_S = KEY_FRAME_GAP_S + 4.0
# x264, given one picture over and over, makes the same few pictures of it after each key frame, once its
# rate control has settled, which takes up to 5 s. They differ by up to 9 levels.
SETTLING_S, CODEC_LEVELS = 6.0, 16
HELD_SHARE = 0.02  # of the pixels change at most, between its key frames; mostly under half a percent


class FreezeWatch:
    """A sensor's noise makes each of its key frames unique. A held picture comes back bit for bit."""

    def __init__(self) -> None:
        self.changed = False  # the last picture differs from the one before by more than a codec makes it
        self._last: Image | None = None
        self._held_s: dict[int, tuple[float, float]] = {}  # by hash: when it was first and last held

    @property
    def suspects(self) -> bool:
        """Whether a picture has been held for unusually long. To see it return takes every picture."""
        return self._longest_s() > USUAL_GAP_S

    def is_frozen(self, time_s: float, thumbnail: Image) -> bool:
        """Take in the next picture."""
        last, self._last = self._last, (picture := thumbnail[MARGIN_PX:-MARGIN_PX])
        self._held_s = {key: span for key, span in self._held_s.items() if time_s - span[1] < SETTLING_S}
        change = cv2.absdiff(picture, picture if last is None else last)
        self.changed = last is None or bool(change.max() > CODEC_LEVELS)
        if self.changed:
            self._held_s = {}
        elif cv2.countNonZero(change) < HELD_SHARE * change.size:
            key = hash(picture.tobytes())
            self._held_s[key] = self._held_s.get(key, [time_s])[0], time_s
        return self._longest_s() > FROZEN_S

    def _longest_s(self) -> float:
        return max((last_s - first_s for first_s, last_s in self._held_s.values()), default=0.0)
