"""Who walks where, and when, in a simulated meeting."""

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze_tools.simulate.room import SCREEN_M, MeetingRoom
from roomgaze_tools.simulate.walking import SIT_S, Itinerary

GAP_S = 1.8  # between people in the doorway
WALK_M_S = 1.1
# When things happen in a moving scene, as shares of its length.
LATE_ARRIVAL, TALK_START, SEAT_CHANGE, TALK_END = 0.12, 0.3, 0.5, 0.7
MIN_MOVING_S = 90.0  # in less, one walk would run into the next
LECTERN_M = (0.6, SCREEN_M[0] / 2 + 0.35)  # from the screen's middle
LECTERN_YAW_DEG = -35.0  # between the table and the screen


def come_and_go(room: MeetingRoom, seconds: float, seated: int) -> list[Itinerary]:
    """Everyone keeps one seat. `seated` of them are in it from the start."""
    plans = _arrivals(room, seated)
    _leave(room, plans, list(range(len(plans))), seconds)
    return plans


def move_about(room: MeetingRoom, seconds: float, seated: int, presenter: int) -> list[Itinerary]:
    """One comes late. `presenter` gives a talk, someone takes their seat, and they get the other's."""
    people = len(room.seats)
    mover, latecomer = (presenter + 1) % people, (presenter + 2) % people
    plans = _arrivals(room, seated, {latecomer: LATE_ARRIVAL * seconds})
    lectern_m = np.array([[0.0, room.size_m[1] / 2]]) + LECTERN_M
    own_m, other_m = room.way_to_seat_m(presenter), room.way_to_seat_m(mover)

    plans[presenter].wait_until(TALK_START * seconds).rise()
    plans[presenter].walk(_route_m(room, own_m[-2::-1], lectern_m), WALK_M_S).turn(LECTERN_YAW_DEG)
    plans[mover].wait_until(SEAT_CHANGE * seconds).rise()
    plans[mover].walk(_route_m(room, other_m[-2::-1], own_m), WALK_M_S)
    plans[presenter].wait_until(TALK_END * seconds).walk(_route_m(room, lectern_m, other_m)[1:], WALK_M_S)

    seats = list(range(people))
    seats[presenter], seats[mover] = mover, presenter
    for person in (presenter, mover):
        plans[person].turn(room.seats[seats[person]].yaw_deg).sit()
    _leave(room, plans, seats, seconds)
    return plans


def _arrivals(room: MeetingRoom, seated: int, late_s: dict[int, float] | None = None) -> list[Itinerary]:
    plans = []
    for seat, (route_m, _, rank) in enumerate(_ways_in(room)):
        yaw_deg, delay_s = room.seats[seat].yaw_deg, (late_s or {}).get(seat)
        if rank < seated and delay_s is None:
            plans.append(Itinerary(route_m[-1], yaw_deg, seated=True))
        else:
            plan = Itinerary(route_m[0], 180.0).wait_until(delay_s or (rank - seated) * GAP_S)
            plans.append(plan.walk(route_m[1:], WALK_M_S).turn(yaw_deg).sit())
    return plans


def _leave(room: MeetingRoom, plans: list[Itinerary], seats: list[int], seconds: float) -> None:
    ways = _ways_in(room)
    for plan, seat in zip(plans, seats, strict=True):
        route_m, walk_s, rank = ways[seat]
        plan.wait_until(seconds - 1.0 - rank * GAP_S - walk_s - SIT_S).rise().walk(route_m[-2::-1], WALK_M_S)


def _ways_in(room: MeetingRoom) -> list[tuple[Floats, float, int]]:
    """For each seat: the route, the time that it takes, and its place in the queue.

    Who has furthest to go comes first and leaves last, so that nobody walks through anybody.
    """
    routes_m = [_route_m(room, room.way_in_m, room.way_to_seat_m(seat)) for seat in range(len(room.seats))]
    walks_s = np.array([np.hypot(*np.diff(route, axis=0).T).sum() / WALK_M_S for route in routes_m])
    return list(zip(routes_m, walks_s, np.argsort(np.argsort(-walks_s)), strict=True))


def _route_m(room: MeetingRoom, start_m: Floats, end_m: Floats) -> Floats:
    """Two lists of waypoints, joined by the way round the table."""
    return np.concatenate([start_m, room.way_round_m(start_m[-1], end_m[0]), end_m])
