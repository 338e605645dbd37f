"""Whether the views of a track agree on where it faces.

A head shows each camera another side. A lamp shows none, and a picture of a face shows all the same one.
"""

import numpy as np

from roomgaze.core.arrays import Bools, Floats

STATES = 36  # of room yaw
FLUKE = 0.3  # bounds what one view that is plain wrong can say against a head
MANY = 4  # among this many views, such a one says nothing
# Long hair or a hood can make any guess at the back of a head wrong. But a face on one side and a back
# on the other is nearly as good as agreement.
FACE_AND_BACK = 1.8


def yaw_agreement(views: Floats, bearing_deg: Floats, saying: Bools) -> Floats:
    """The log odds of one head against unrelated things, of each view with its best partner, on average.

    `views`, (tracks, cameras, STATES), are distributions. Sharp ones that agree give about 2.
    `bearing_deg` is from each head to each camera.
    """
    views = views / views.sum(axis=2, keepdims=True)
    log_odds = np.log(STATES * views @ views.swapaxes(1, 2) + FLUKE)
    toward = np.cos(np.radians(np.arange(STATES) * 360 / STATES - bearing_deg[..., None]))
    away = views @ (toward < 0.2).swapaxes(1, 2)  # by one view, the chance that another sees no face
    face, back = (views * (toward > 0.4)).sum(axis=2), away.diagonal(axis1=1, axis2=2)
    opposed = face[..., None] * away * back[:, None]
    opposed = np.maximum(opposed, opposed.swapaxes(1, 2))
    log_odds = np.where(opposed > 0.5, np.maximum(log_odds, FACE_AND_BACK * opposed), log_odds)

    pairs = saying[:, None] & saying[..., None] & ~np.eye(saying.shape[1], dtype=bool)
    best = log_odds.max(axis=2, where=pairs, initial=np.log(FLUKE))
    best = np.where(saying.sum(axis=1, keepdims=True) >= MANY, best.clip(0), best)
    weights = pairs.any(axis=2) * views.max(axis=2) ** 2  # a vague view says little
    return np.asarray((weights * best).sum(axis=1) / weights.sum(axis=1).clip(1e-9))
