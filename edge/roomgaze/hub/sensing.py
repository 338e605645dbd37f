"""Whether the hub can see. Without that, an empty result does not mean an empty room."""

from collections.abc import Iterator, Sequence

from roomgaze.calibration.coverage import Coverage
from roomgaze.capture.status import CameraStatus
from roomgaze.config import RoomFile
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, camera_problem
from roomgaze.core.state import EndReason, Event, RoomState, Sensing
from roomgaze.hub.assembly import Installation, screens_of


class SensingMonitor:
    """Runs the pipeline while the usable cameras see most of the room, and says whether they do.

    It is `starting` for up to `patience_s` before it first sees, and for `settle_s` whenever sight returns.
    """

    def __init__(self, installation: Installation, patience_s: float = 0.0, settle_s: float = 0.0) -> None:
        self._pipeline, self._calibrated = installation.pipeline, installation.cameras
        self._patience_s, self._settle_s = patience_s, settle_s
        self._names = installation.camera_names
        self.sensing: Sensing = "starting" if self._pipeline else "unconfigured"
        if self._pipeline:
            self._coverage = Coverage(self._calibrated, installation.room.floor)
        self._reset()

    def _reset(self) -> None:
        self.cameras = CameraStatus(self._names)
        self._blind_from_s: float | None = None
        self._ok_from_s: float | None = None

    @property
    def quiet(self) -> bool:
        """Whether the room is known to be empty and still."""
        return self._pipeline is not None and self._pipeline.quiet

    def problems(self) -> Iterator[Problem]:
        """The cameras that deliver pictures, but cannot be used."""
        yield from self.cameras.problems()
        for index in self._pipeline.moved if self._pipeline else ():
            yield camera_problem(self._names[index], "camera_moved")

    def step(self, time_s: float, frames: Sequence[Frame]) -> RoomState:
        """Advance by one tick. If sight is lost, all that is open ends with the reason `blind`."""
        frames = self.cameras.admit(time_s, frames)
        if self._pipeline is None:
            self.sensing = "unconfigured"
            return RoomState.empty(time_s)

        if not self._coverage.suffices(self.cameras.usable - self._pipeline.moved):
            if self._blind_from_s is None:
                self._blind_from_s = time_s + self._patience_s
            self._ok_from_s = None
            self.sensing = "blind" if time_s >= self._blind_from_s else "starting"
            return self.end_all(time_s, "blind")

        if self._ok_from_s is None:
            self._ok_from_s = time_s + self._settle_s
        self._blind_from_s = time_s
        self.sensing = "ok" if time_s >= self._ok_from_s else "starting"
        return self._pipeline.step(time_s, frames)

    def step_in_privacy(self, time_s: float) -> RoomState:
        """Advance by one tick with the cameras closed. The next `step` is like the first."""
        self.sensing = "privacy"
        self._reset()
        return self.end_all(time_s, "privacy")

    def end_all(self, time_s: float, reason: EndReason) -> RoomState:
        return self._pipeline.end_all(time_s, reason) if self._pipeline else RoomState.empty(time_s)

    def rearrange(self, time_s: float, room: RoomFile) -> list[Event]:
        """Apply a new outline and new targets. Returns the ends of the looks at targets that are gone."""
        if self._pipeline is None:
            return []
        self._coverage = Coverage(self._calibrated, room.floor)
        return self._pipeline.rearrange(time_s, room.floor, screens_of(room), room.targets, room.attention)
