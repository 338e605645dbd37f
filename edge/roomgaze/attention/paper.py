"""The model of Voit and Stiefelhagen (2006), refitted live to the visit so far."""

from dataclasses import dataclass, field

import numpy as np

from roomgaze.attention.mixture import BIN_YAW_DEG, fit_mixture
from roomgaze.attention.sightlines import Sightlines
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People

REFIT_S = 5.0


@dataclass
class _Fit:
    histogram: Floats = field(default_factory=lambda: np.zeros(360))
    posterior: Floats = field(default_factory=lambda: np.empty((360, 0)))  # for each bin of yaw
    age_s: float = np.inf


class PaperModel:
    """One Gaussian of yaw for each target in view. It assumes fixed seats, and has no "nothing"."""

    def __init__(self) -> None:
        self._fits: dict[int, _Fit] = {}

    def step(self, elapsed_s: float, people: People, lines: Sightlines) -> Floats:
        ids = people.ids.tolist()
        if ids != list(self._fits):
            self._fits = {person: _Fit(self._fits.get(person, _Fit()).histogram) for person in ids}
        posterior = np.zeros((len(people), 1 + lines.visible.shape[1]))
        for row, fit in enumerate(self._fits.values()):
            in_view = np.flatnonzero(lines.visible[row])
            if np.isnan(people.yaw_deg[row]) or not len(in_view):
                posterior[row, 0] = 1.0
                continue
            yaw_bin = round(people.yaw_deg[row]) % 360
            fit.histogram[yaw_bin] += 1
            fit.age_s += elapsed_s
            if fit.age_s >= REFIT_S:
                mixture = fit_mixture(fit.histogram, lines.yaw_deg[row, in_view])
                fit.posterior, fit.age_s = np.zeros((360, posterior.shape[1])), 0.0
                fit.posterior[:, 1 + in_view] = mixture.posterior(BIN_YAW_DEG)
            posterior[row] = fit.posterior[yaw_bin]
        return posterior
