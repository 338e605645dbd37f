"""A mixture of Gaussians on the circle of yaw, and how Voit and Stiefelhagen (2006) fit one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import circular_mean, wrap

BIN_YAW_DEG = np.arange(360.0)
MIN_SIGMA_DEG = 2.0  # keeps a component from collapsing onto one bin
K_MEANS_ROUNDS = 10
EM_ROUNDS = 30
TINY = 1e-30


def gaussian(miss: Floats, variance: Floats | float) -> Floats:
    """The normal density at `miss` from its mean. Its tails stop short of underflow, which is slow."""
    return np.asarray(np.exp(np.maximum(miss**2 * (-0.5 / variance), -50)) / np.sqrt(2 * np.pi * variance))


@dataclass(frozen=True)
class Mixture:
    """A mixture of Gaussians over yaw. Its arrays have the shape (..., components)."""

    weight: Floats
    mean_deg: Floats
    sigma_deg: Floats

    @classmethod
    def of(cls, counts: Floats) -> Self:
        """The M step: each component from its share of a histogram, `counts` of shape (components, 360)."""
        total = counts.sum(axis=1) + TINY
        mean_deg = circular_mean(BIN_YAW_DEG, counts)
        variance = (counts * wrap(BIN_YAW_DEG - mean_deg[:, None]) ** 2).sum(axis=1) / total
        return cls(total / total.sum(), mean_deg, np.maximum(np.sqrt(variance), MIN_SIGMA_DEG))

    def joint(self, yaw_deg: Floats) -> Floats:
        """p(x | w) P(w) for each yaw x and component w, shape (yaws, components)."""
        return self.weight * gaussian(wrap(yaw_deg[:, None] - self.mean_deg), self.sigma_deg**2)

    def posterior(self, yaw_deg: Floats) -> Floats:
        """Equation 5, p(w | x), shape (yaws, components). Equation 6 is its argmax."""
        miss = wrap(yaw_deg[:, None] - self.mean_deg) / self.sigma_deg
        log_joint = np.log(self.weight / self.sigma_deg) - 0.5 * miss**2
        joint = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def fit_mixture(histogram: Floats, bearing_deg: Floats) -> Mixture:
    """Fit one component for each target, at `bearing_deg`, to a histogram of yaw: k-means, then EM.

    The paper does not say how components get their names. Here they take them from left to right.
    """
    ahead_deg = circular_mean(BIN_YAW_DEG, histogram)
    targets = len(bearing_deg)
    turn_deg = wrap(BIN_YAW_DEG - ahead_deg)
    spread_deg = np.sqrt(np.average(turn_deg**2, weights=histogram))
    mean_deg = ahead_deg + spread_deg * np.sqrt(3) * ((2 * np.arange(targets) + 1) / targets - 1)

    for _ in range(K_MEANS_ROUNDS):
        nearest = np.abs(wrap(BIN_YAW_DEG - mean_deg[:, None])).argmin(axis=0)
        counts = histogram * (nearest == np.arange(targets)[:, None])
        mean_deg = np.where(counts.any(axis=1), circular_mean(BIN_YAW_DEG, counts), mean_deg)
    mixture = Mixture.of(counts)
    for _ in range(EM_ROUNDS):
        mixture = Mixture.of(histogram * mixture.posterior(BIN_YAW_DEG).T)

    rank = wrap(bearing_deg - ahead_deg).argsort().argsort()
    order = wrap(mixture.mean_deg - ahead_deg).argsort()[rank]
    return Mixture(mixture.weight[order], mixture.mean_deg[order], mixture.sigma_deg[order])
