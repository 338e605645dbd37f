"""Time the console's requests to `roomgaze setup` on the demo, in a small room and one ten times as large.

Usage: python benchmarks/console.py
"""

import json
import statistics
import time
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import numpy as np

from roomgaze.bundled import DEMO
from testbed.running import loopback, started, stream_room

TARGETS, ZONES, REPEATS = 6, 3, 7
LAMP = {"name": "Lamp", "shape": "point", "center_m": [1, 1, 1.2]}


def furniture(times: int) -> str:
    """Panels and zones at random places."""
    rng, tables = np.random.default_rng(0), []
    for number in range(times * TARGETS):
        x, y, facing_deg = rng.uniform((1, 1, 0), (5, 4, 359)).round(2)
        place = f"center_m = [{x}, {y}, 1.4]\nsize_m = [0.6, 0.4]\nfacing_deg = {facing_deg}"
        tables.append(f'[[target]]\nname = "Panel {number}"\nshape = "panel"\n{place}\n')
    for number in range(times * ZONES):
        corners_m = rng.uniform(1, (4, 3)).round(1) + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        tables.append(f'[[zone]]\nname = "Zone {number}"\noutline_m = {corners_m.tolist()}\n')
    return "".join(tables)


def medians_ms(link: str) -> dict[str, float]:
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    browser.open(link)
    times_ms = {}

    def ask(path: str, body: dict | None = None) -> bytes:
        request = Request(f"{link.partition('?')[0]}api/{path}", body and json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        start_s = time.perf_counter()
        answer = browser.open(request).read()
        times_ms.setdefault(path.partition("?")[0], []).append(1000 * (time.perf_counter() - start_s))
        return answer

    for _ in range(REPEATS):
        for path in ("live?views=0&views=1&views=2&views=3", "picture/0", "acceptance", "findings"):
            ask(path)
        ask("floor", {"camera": 0, "x": 0.5, "y": 0.6})
        ask("preview", {"target": LAMP})
        revision = json.loads(ask("setup"))["revision"]
        revision = json.loads(ask("edit", {"revision": revision, "table": "target", "values": LAMP}))
        ask("undo", {"revision": revision["revision"]})
        time.sleep(1)  # for the hub to follow
    ask("support.zip")
    return {path: statistics.median(each) for path, each in times_ms.items()}


def in_a_room(times: int) -> dict[str, float]:
    with loopback() as (folder, broker, rtsp, subscriber):
        room = stream_room(DEMO, rtsp, broker, folder)
        room.write_text(room.read_text() + furniture(times))
        with started("setup", room) as hub:
            link = hub.stdout.readline().split()[-1]
            subscriber.wait_until("sensing", "ok")
            return medians_ms(link)


if __name__ == "__main__":
    small, large = in_a_room(1), in_a_room(10)
    for path in small:
        print(f"{path:<14}{small[path]:8.1f} ms{large[path]:8.1f} ms")
