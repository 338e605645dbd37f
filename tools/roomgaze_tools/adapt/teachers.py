"""The room's own labels: from views of the face, the moments before and after, and a walker's heading."""

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.rate import FRAME_S
from roomgaze.geometry.angles import wrap
from roomgaze.perception.fusion import FusionSettings, bayes
from roomgaze.perception.vision.pose import Poses
from roomgaze_tools.adapt.footage import Footage

FACE_DEG = 100.0  # within this view yaw, a view shows a face or a profile
BACK_VOTE = 0.15  # of a view that does not
WALKING_SIGMA_DEG, LOOKING_ABOUT = 20.0, 0.1  # of a head round its heading; and the odds of any other way
SURE_SIGMA_DEG = 8.0
DISSENT_DEG = 25.0  # of the teachers from the label, on average


def labels_deg(footage: Footage, poses: Poses) -> Floats:
    """Each crop's view yaw, or NaN where the teachers are not sure. `poses` are the network's answers."""
    views = bayes.to_room(poses.yaw, footage.bearing_deg)
    first_deg, _ = _smoothed(footage, views, footage.vote)
    teaches = np.abs(wrap(first_deg[footage.moment] - footage.bearing_deg)) < FACE_DEG
    yaw_deg, sigma_deg = _smoothed(footage, views, footage.vote * np.where(teaches, 1.0, BACK_VOTE))
    view_deg = wrap(yaw_deg[footage.moment] - footage.bearing_deg)
    weights = footage.vote * teaches
    total, dissent_deg = (
        np.bincount(footage.moment, each, len(yaw_deg))
        for each in (weights, weights * np.abs(wrap(poses.mean_yaw_deg - view_deg)))
    )
    sure = (sigma_deg < SURE_SIGMA_DEG) & (dissent_deg < DISSENT_DEG * total)
    return np.where(sure[footage.moment], view_deg, np.nan)


def disagreement_deg(footage: Footage, poses: Poses) -> Floats:
    """How far each crop's room yaw is from the mean of its moment's others. NaN where there are none."""
    arrows = (footage.vote > 0) * np.exp(1j * np.radians(poses.mean_yaw_deg + footage.bearing_deg))
    totals = np.zeros(len(footage.time_s), complex)
    np.add.at(totals, footage.moment, arrows)
    compared = (footage.vote > 0) & (np.bincount(footage.moment, footage.vote > 0)[footage.moment] > 1)
    apart = np.angle((totals[footage.moment] - arrows) * arrows.conj())
    return np.where(compared, np.degrees(np.abs(apart)), np.nan)


def _smoothed(footage: Footage, views: Floats, votes: Floats) -> tuple[Floats, Floats]:
    """The hub's filter, run forward and back through each visit. Each moment's yaw, and its sigma."""
    off_course_deg = np.nan_to_num(wrap(bayes.STATES_DEG - footage.walking_deg[:, None]))
    likelihood: Floats = np.exp(-0.5 * (off_course_deg / WALKING_SIGMA_DEG) ** 2) + LOOKING_ABOUT
    np.multiply.at(likelihood, footage.moment, bayes.product_of_views(views[:, None], votes[:, None]))
    belief = likelihood = bayes.normalize(likelihood)
    for direction in (1, -1):
        belief = belief * _priors(footage, likelihood, direction)
    return bayes.estimate(bayes.normalize(belief))


def _priors(footage: Footage, likelihood: Floats, direction: int) -> Floats:
    """What the moments before each one say of it, or else those after."""
    priors, last = bayes.uniform(len(likelihood)), dict[int, int]()
    for now in range(len(likelihood))[::direction]:
        if (before := last.get(footage.visit[now])) is not None:
            frames = abs(footage.time_s[now] - footage.time_s[before]) / FRAME_S
            posterior = bayes.update(priors[before], likelihood[before])
            priors[now] = bayes.predict(posterior, FusionSettings().turn_sigma_deg * np.sqrt(frames))
        last[footage.visit[now]] = now
    return priors
