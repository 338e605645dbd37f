"""Points from lines of sight, as least squares in information form."""

import numpy as np

from roomgaze.core.arrays import Floats


def sight_information(rays: Floats, across_m: Floats | float, along_m: Floats | float = np.inf) -> Floats:
    """Inverse covariances (..., 3, 3) of points on unit rays (..., 3), with these errors across and along."""
    along = rays[..., :, None] * rays[..., None, :]
    return np.asarray(
        (np.eye(3) - along) / np.square(across_m)[..., None, None]
        + along / np.square(along_m)[..., None, None]
    )


def triangulate(points_m: Floats, information: Floats) -> Floats:
    """The points (..., 3) that best fit estimates (..., views, 3) with information (..., views, 3, 3)."""
    return np.asarray(
        np.linalg.solve(information.sum(axis=-3), (information @ points_m[..., None]).sum(axis=-3))[..., 0]
    )


def misfit(offsets_m: Floats, information: Floats) -> Floats:
    """Squared Mahalanobis lengths of offsets (..., 3)."""
    return np.asarray(np.einsum("...a,...ab,...b->...", offsets_m, information, offsets_m))
