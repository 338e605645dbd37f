"""What is wrong at present: said once in the log, and listed in `health` for as long as it lasts."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

ProblemCode: TypeAlias = Literal[
    "camera_no_answer",
    "camera_login",
    "camera_no_stream",
    "camera_shape",
    "camera_slow",
    "camera_black",
    "camera_moved",
    "overloaded",
    "too_many_people",
    "duplicate_room_id",
    "disk",
    "room_file_refused",
    "restart_needed",
]

CAMERA_ADVICE: dict[ProblemCode, str] = {
    "camera_no_answer": "no answer. Check its power and network, and the host and port in its url.",
    "camera_login": "the login was refused. Check its username and password.",
    "camera_no_stream": "it answers, but gives no picture. Check its url's path, and that the stream is on.",
    "camera_slow": "the hub cannot decode it in time. Choose a smaller stream or a lower frame rate.",
    "camera_black": "its picture is black. Light the room, uncover the lens or turn on its night mode.",
    "camera_moved": "it has moved, so it is not used. Turn it back, or run: roomgaze calibrate refine",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    """A fault that lasts, with its code for `health` and its text for the log."""

    code: ProblemCode
    text: str  # the place, the cause and the cure
    camera: str | None = None

    @property
    def journal_fields(self) -> dict[str, str]:
        return {"ROOMGAZE_PROBLEM": self.code} | ({"ROOMGAZE_CAMERA": self.camera} if self.camera else {})


def camera_problem(name: str, code: ProblemCode) -> Problem:
    """A camera's fault. It names the camera and never its address, any part of which may be a password."""
    return Problem(code, f'camera "{name}": {CAMERA_ADVICE[code]}', name)


class ProblemLog:
    """Logs a problem when it begins, and not again while it lasts."""

    def __init__(self) -> None:
        self.present: list[Problem] = []

    def forget(self, problem: Problem | None) -> None:
        """Have this problem logged again if it is still there at the next update."""
        self.present = [each for each in self.present if each != problem]

    def update(self, problems: Iterable[Problem]) -> None:
        before, self.present = self.present, list(problems)
        for problem in self.present:
            if problem not in before:
                log.warning("%s", problem.text, extra=problem.journal_fields)
