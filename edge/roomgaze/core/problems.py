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

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    code: ProblemCode
    text: str  # the place, the cause and the cure
    camera: str | None = None

    @property
    def journal_fields(self) -> dict[str, str]:
        return {"ROOMGAZE_PROBLEM": self.code} | ({"ROOMGAZE_CAMERA": self.camera} if self.camera else {})


class ProblemLog:
    """Logs a problem when it begins, and not again while it lasts."""

    def __init__(self) -> None:
        self.present: list[Problem] = []

    def forget(self, problem: Problem | None) -> None:
        """So that it is logged again if it is still there."""
        self.present = [each for each in self.present if each != problem]

    def update(self, problems: Iterable[Problem]) -> None:
        before, self.present = self.present, list(problems)
        for problem in self.present:
            if problem not in before:
                log.warning("%s", problem.text, extra=problem.journal_fields)
