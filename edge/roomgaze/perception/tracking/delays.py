"""How late each camera is beyond its calibration, from when each shows a walker in the same place."""

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.perception.tracking.comparison import LAG_STEP_S, LAGS, MAX_STEPS, Comparison

MAX_APART_STEPS = 4  # the tracker takes a walker straight back in time, which holds for less than a stride
# A delay changes if another matches this many walkers more, and this many times as many. The first few scans
# can favour any lag by about two walkers.
MORE_WALKERS, TIMES_AS_MANY = 4.0, 2.0
MEMORY_WALKERS = 15.0  # of a pair: about 20 s of walking
WALKERS_A_M = 1.5  # as many as the scans of a pair match along a walk


class Delays:
    """Keeps a histogram of matched walkers over the lag of each pair, and the delays that fit them best."""

    def __init__(self, cameras: int) -> None:
        self._steps: Ints = np.zeros(cameras, int)
        self._walkers = np.zeros((cameras, cameras, LAGS))

    @property
    def delay_s(self) -> Floats:
        """Behind the earliest camera."""
        return self._steps * LAG_STEP_S

    @property
    def usable(self) -> Bools:
        """The largest group that is nearly in step; of equal ones, the earliest."""
        behind = self._steps - np.sort(self._steps)[:, None]
        groups = (behind >= 0) & (behind <= MAX_APART_STEPS)
        return np.asarray(groups[groups.sum(axis=1).argmax()])

    @property
    def correction_s(self) -> Floats:
        """By how much to date each usable camera's pictures back."""
        usable = self.usable
        return np.asarray(usable * (self.delay_s - self.delay_s[usable].min()))

    def add(self, comparison: Comparison) -> None:
        pair, kept = comparison.cameras, np.exp(-comparison.walkers.max() / MEMORY_WALKERS)
        self._walkers[pair] = kept * self._walkers[pair] + comparison.walkers
        self._walkers[pair[::-1]] = self._walkers[pair][::-1]

    def add_in_step(self, walked_m: Floats) -> None:
        """Each pair, (cameras, cameras), has shown walkers in one place for this far, at today's delays."""
        walkers = WALKERS_A_M * walked_m * ~np.eye(len(walked_m), dtype=bool)
        self._walkers *= np.exp(-walkers / MEMORY_WALKERS)[..., None]
        self._walkers[(*np.indices(walkers.shape), self._lags(self._steps))] += walkers

    def judge(self) -> None:
        """Coordinate ascent: move the one camera that gains most."""
        cameras = np.arange(len(self._steps))
        lags = (self._steps[:, None] - self._steps)[..., None] + np.arange(LAGS)  # after each possible move
        walkers = self._walkers[cameras[:, None, None], cameras[:, None], lags.clip(0, LAGS - 1)]
        fits = (walkers * ((lags >= 0) & (lags < LAGS))).sum(axis=1)
        now, best = fits[:, MAX_STEPS], fits.max(axis=1)
        # A camera that is not used may follow its best lag freely: nothing rests on it.
        gain = (best - now) * ((best > TIMES_AS_MANY * now) & (best > now + MORE_WALKERS) | ~self.usable)
        if self._fit(self._steps) < self._fit(0 * self._steps):  # the calibration has been right all along
            self._steps[:] = 0
        elif gain[camera := gain.argmax()] > 0:
            self._steps[camera] += fits[camera].argmax() - MAX_STEPS
            self._steps -= self._steps.min()

    def _fit(self, steps: Ints) -> float:
        return float(np.take_along_axis(self._walkers, self._lags(steps)[..., None], axis=2).sum())

    @staticmethod
    def _lags(steps: Ints) -> Ints:
        return np.asarray((steps[:, None] - steps + MAX_STEPS).clip(0, LAGS - 1))
