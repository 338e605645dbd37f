"""The kinds of meeting, and of turn. Apart from the rest, so that naming one imports nothing heavy."""

from enum import StrEnum

TURNS = ("left", "right", "up", "down")  # of a head, as its owner would name them
AXES = ((1, 0), (-1, 0), (0, 1), (0, -1))  # of each, in view yaw and pitch


class Scene(StrEnum):
    SEATED = "seated"  # people enter, keep their seats, and leave
    PEOPLE = "people"  # the same, with each other as the only targets, as in Voit and Stiefelhagen (2006)
    MOVING = "moving"  # one comes late, one gives a talk, and two change seats
