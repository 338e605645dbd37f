"""Whether the hub can see. Without that, an empty result does not mean an empty room."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from roomgaze.calibration.coverage import Coverage, ZoneCoverage
from roomgaze.capture.status import OFFLINE_S, CameraStatus
from roomgaze.capture.view_watch import ViewWatch
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, camera_problem
from roomgaze.core.speech import Speech
from roomgaze.core.state import EndReason, Event, RoomState, Sensing
from roomgaze.core.verdicts import Verdicts
from roomgaze.files.views import StoredViews, decode_views, encode_views
from roomgaze.hub.assembly import Installation, screens_of

MAX_GAP_S = 5.0  # between two ticks, as in a recording with a hole; the slowest tick is far shorter


class SensingMonitor:
    """Runs the pipeline while the usable cameras see most of the room, and says whether they do.

    It is `starting` for up to `patience_s` before it first sees, and for `settle_s` whenever sight returns.
    Likewise a state counts the people only of those zones that have been in sight for `settle_s`.
    """

    def __init__(
        self,
        installation: Installation,
        patience_s: float = 0.0,
        settle_s: float = 0.0,
        views: StoredViews | None = None,
    ) -> None:
        """`views` are the fingerprints that are known."""
        self._pipeline, self._calibrated = installation.pipeline, installation.cameras
        self._patience_s, self._settle_s = patience_s, settle_s
        self._names = installation.camera_names
        self._in_use = range(
            len(self._calibrated if self._pipeline else self._names)
        )  # not those added since
        self._views = ViewWatch(decode_views(self._calibrated, views or {}))
        self._last_seen_m: dict[int | None, Floats] = {}  # by person
        self._stepped_s, self._faults = math.inf, Verdicts().faults
        self.sensing: Sensing = "starting" if self._pipeline else "unconfigured"
        self._zones_known_from_s: dict[str, float] = {}  # of those in sight
        if self._pipeline:
            self._survey(installation.room)
            self._pipeline.vouch_for(self._views.confirmed)
        self._reset()

    def _survey(self, room: RoomFile) -> None:
        outlines_m = [np.array(zone.outline_m) for zone in room.zones]
        self._zone_names = [zone.name for zone in room.zones]
        self._coverage = Coverage(self._calibrated, room.floor)
        self._zone_coverage = ZoneCoverage(self._calibrated, room.floor, outlines_m)

    def _reset(self) -> None:
        self._views.drop_pictures()
        self.cameras = CameraStatus(self._names, self._views if self._pipeline else None, len(self._in_use))
        self._blind_from_s: float | None = None
        self._ok_from_s: float | None = None

    @property
    def quiet(self) -> bool:
        """Whether the room is known to be empty and still."""
        return self._pipeline is not None and self._pipeline.quiet

    @property
    def usable(self) -> set[int]:
        """The cameras that count."""
        return self.cameras.usable.intersection(self._in_use) - self.verdicts.faults.keys()

    @property
    def floor_share(self) -> float | None:
        """How much of the room they see."""
        return self._coverage.share(self.usable) if self._pipeline else None

    @property
    def verdicts(self) -> Verdicts:
        return self._pipeline.verdicts if self._pipeline else Verdicts()

    def confirmed_views(self) -> StoredViews:
        """The fingerprints that are worth keeping."""
        return encode_views(self._calibrated, self._views.confirmed)

    def problems(self) -> Iterator[Problem]:
        """The cameras that deliver pictures, but cannot be used; and those that await their calibration."""
        for name in self._names[len(self._in_use) :]:
            yield camera_problem(name, "camera_uncalibrated")
        yield from self.cameras.problems()
        for index, fault in self.verdicts.faults.items():
            if not self.cameras.faults[index]:
                yield camera_problem(self._names[index], fault)

    def step(self, time_s: float, frames: Sequence[Frame], speech: Speech | None = None) -> RoomState:
        """Advance by one tick. If sight is lost, all that is open ends with the reason `blind`."""
        frames = [frame for frame in self.cameras.admit(time_s, frames) if frame.camera in self._in_use]
        if self._pipeline is None:
            self.sensing = "unconfigured"
            return RoomState.empty(time_s)

        self._views.confirm(self.verdicts.agreed)
        self._views.doubt([index for index, fault in self.verdicts.faults.items() if fault != "camera_late"])
        stepped_s, self._stepped_s = self._stepped_s, time_s
        faults, self._faults = self._faults, self.verdicts.faults
        misled = any(fault == "disagrees" != faults.get(index) for index, fault in self._faults.items())
        # Nothing is known of a gap, and people whom a wrong camera has placed may not exist.
        if misled or time_s - stepped_s > MAX_GAP_S:
            self._ok_from_s, self.sensing = None, "blind"
            return replace(self.end_all(min(stepped_s + OFFLINE_S, time_s), "blind"), time_s=time_s)

        if not self._coverage.suffices(self.usable):
            if self._blind_from_s is None:
                self._blind_from_s = time_s + self._patience_s
            self._ok_from_s = None
            self.sensing = "blind" if time_s >= self._blind_from_s else "starting"
            return replace(self._pipeline.step_blind(time_s, frames), zone_people={})

        if self._ok_from_s is None:
            self.end_all(time_s, "blind")  # nothing is open, but whoever was followed meanwhile gets a new id
            self._ok_from_s = time_s + self._settle_s
        self._blind_from_s = time_s
        self.sensing = "ok" if time_s >= self._ok_from_s else "starting"
        state = self._pipeline.step(time_s, frames, speech)
        self._last_seen_m.update(zip(state.people.ids.tolist(), state.people.position_m, strict=True))
        events = tuple(map(self._with_true_reason, state.events))
        return replace(state, events=events, zone_people=self._known_counts(state))

    def _known_counts(self, state: RoomState) -> dict[str, int]:
        seen = compress(self._zone_names, self._zone_coverage.seen(self.usable))
        known_from_s = self._zones_known_from_s = {
            name: self._zones_known_from_s.get(name, state.time_s + self._settle_s) for name in seen
        }
        return {
            name: count
            for name, count in state.zone_people.items()
            if state.time_s >= known_from_s.get(name, math.inf)
        }

    def _with_true_reason(self, event: Event) -> Event:
        """Someone whom only unusable cameras could see has not left, but is lost from sight."""
        if event.reason != "left":
            return event
        places_m = [
            self._last_seen_m[each] for each in event.people or [event.person] if each in self._last_seen_m
        ]
        if event.event_type == "person_left":
            self._last_seen_m.pop(event.person, None)
        views = [{i for i, each in enumerate(self._calibrated) if each.sees(place_m)} for place_m in places_m]
        return (
            replace(event, reason="blind") if any(own and not own & self.usable for own in views) else event
        )

    def step_in_privacy(self, time_s: float) -> RoomState:
        """Advance by one tick with the cameras closed. The next `step` is like the first."""
        self.sensing, self._stepped_s = "privacy", time_s
        self._reset()
        return self.end_all(time_s, "privacy")

    def end_all(self, time_s: float, reason: EndReason) -> RoomState:
        self._last_seen_m.clear()
        self._zones_known_from_s.clear()
        if self._pipeline is None:
            return RoomState.empty(time_s)
        return replace(self._pipeline.end_all(time_s, reason), zone_people={})

    def rearrange(self, time_s: float, room: RoomFile) -> list[Event]:
        """Apply a new outline, targets and zones. Returns the ends of what was about one that is gone."""
        if self._pipeline is None:
            return []
        self._survey(room)
        return self._pipeline.rearrange(
            time_s, room.floor, screens_of(room), room.targets, room.attention, room.zones
        )
