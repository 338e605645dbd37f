"""The page in headless Chromium. With $ROOMGAZE_SCREENSHOTS set to a folder, it leaves pictures there."""

import os
import tomllib
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from rigs import corner_cameras
from roomgaze import bundled
from roomgaze.config import read_room
from roomgaze.files.cameras import write_cameras
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.lounge import plan_walk
from roomgaze_tools.simulate.recording import write_recording
from testbed.running import started, stream_room, write_room
from testbed.servers import HOST, PASSWORD, USERNAME, Subscriber, program, wait_for
from webcam import Webcam

DESKTOP, PHONE = {"width": 1360, "height": 900}, {"width": 390, "height": 844}
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """Fails on any error in the page's scripts."""
    with sync_playwright() as playwright:
        page, errors = (
            playwright.chromium.launch(executable_path=program("chromium")).new_page(viewport=DESKTOP),
            [],
        )
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def open_link(page, process):
    page.goto(next(line for line in process.stdout if "?token=" in line).split()[-1])


def look_at(page, name):
    """At both sizes, nothing may stick out at the side."""
    for size, viewport in {"phone": PHONE, "desktop": DESKTOP}.items():
        page.set_viewport_size(viewport)
        page.wait_for_timeout(500)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        if folder := os.environ.get("ROOMGAZE_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size}.png"), full_page=True)


def fill(page, step, button, **fields):
    for name, value in fields.items():
        page.locator(f"#step-{step} [name={name}]").fill(str(value))
    page.get_by_role("button", name=button, exact=True).last.click()


def place_by_clicking(page, name, target, cameras):
    """Two opposite corners, each in two views."""
    page.get_by_role("button", name="Targets").click()
    expect(page.locator("#target-hint")).to_contain_text("Click one of its corners")
    for corner_m in target.corners_m[[0, 2]]:
        for index in (1, 2):
            picture = page.locator("#setup-cameras .picture").nth(index)
            expect(picture.locator("img")).to_have_js_property("naturalWidth", 640)
            x, y = cameras[index].project(corner_m) * picture.bounding_box()["width"] / cameras[index].width
            picture.click(position={"x": x, "y": y})
    fill(page, "targets", "Add target", name=name)
    expect(page.get_by_role("button", name="Add target")).to_be_disabled()
    expect(page.locator("#target-list")).to_contain_text(name)


def test_the_demo_shows_people_their_odds_events_and_pictures_on_request(page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with started("demo") as demo:
        open_link(page, demo)
        expect(page.locator(".person")).to_have_count(4)
        expect(page.locator("#events")).to_contain_text("looks at")
        expect(page.locator("nav")).to_be_hidden()
        assert not [url for url in asked if "picture" in url]
        for _ in range(4):
            page.get_by_role("button", name="Show", exact=True).first.click()
        expect(page.locator("#live-cameras .picture").first.locator("circle").first).to_be_attached()
        look_at(page, "live")
    expect(page.locator("#problems")).to_contain_text("does not answer")
    assert all(url.removeprefix("blob:").startswith(f"http://{HOST}:") for url in asked)


def test_a_target_and_an_outline_are_placed_in_a_calibrated_room(page, tmp_path, rtsp, broker):
    demo, path = read_room(bundled.DEMO / "room.toml"), stream_room(bundled.DEMO, rtsp, broker, tmp_path)
    name = "<img src=x onerror=boom()> {{ x }}"
    with started("setup", path) as setup:
        open_link(page, setup)
        place_by_clicking(page, name, demo.targets[0], demo.calibrated_cameras())
        page.get_by_role("button", name="Outline").first.click()
        for x, y in [(0.3, 0.2), (0.7, 0.2), (0.7, 0.8), (0.3, 0.8)]:
            box = page.locator("#setup-plan").bounding_box()
            page.locator("#setup-plan").click(position={"x": x * box["width"], "y": y * box["height"]})
        fill(page, "outline", "Save as outline")
        expect(page.locator("#steps button.done")).to_contain_text(["Targets", "Outline"])
        assert PASSWORD[:6] not in page.content()
        path.write_text(path.read_text().replace('"lounge"', '"Den"'))
        expect(page.locator("#step-broker [name=name]")).to_have_value("Den")
    [target] = (room := read_room(path)).targets
    assert (target.name, len(room.room.outline_m)) == (name, 4)
    assert target.corners_m == pytest.approx(demo.targets[0].corners_m, abs=0.08)


def test_a_room_with_one_camera_places_a_target_on_the_plan_and_is_told_why_it_cannot_walk(
    page, tmp_path, broker
):
    write_cameras(tmp_path / "cameras.json", corner_cameras(1))
    with Webcam(PASSWORD) as webcam:
        path = write_room(tmp_path, tmp_path / "cameras.json", broker.port, {"cam1": webcam.url})
        with started("setup", path) as setup:
            open_link(page, setup)
            expect(page.locator("#sensing")).to_have_text("sensing")
            expect(page.locator("#steps button.done")).to_contain_text(["Cameras", "Broker", "Calibrate"])
            page.get_by_role("button", name="Calibrate").first.click()
            page.get_by_role("button", name="Start walking").click()
            expect(page.locator("#notice")).to_contain_text("needs two or more cameras")
            page.get_by_role("button", name="Targets").click()
            expect(page.locator("#target-hint")).to_have_text("Click its two ends on the plan.")
            for x in (0.4, 0.6):
                box = page.locator("#setup-plan").bounding_box()
                page.locator("#setup-plan").click(position={"x": x * box["width"], "y": box["height"] / 2})
            fill(page, "targets", "Add target", name="TV")
            expect(page.locator("#target-list")).to_contain_text("TV")
    assert [target.name for target in read_room(path).targets] == ["TV"]


def test_a_person_whose_head_cannot_be_read_is_shown_without_a_direction(page):
    def unread(route):
        live = route.fetch().json()
        for person in live["people"]:
            person.update(yaw_deg=None, yaw_sigma_deg=None, pitch_deg=None, focus=None, posture="lying")
        route.fulfill(json=live)

    with started("demo") as demo:
        open_link(page, demo)
        page.route("**/api/live*", unread)
        expect(page.locator(".person").first).to_contain_text("lyingThe head cannot be read.")
        expect(page.locator("#live-plan circle").first).to_be_attached()
        expect(page.locator("#live-plan path[opacity]")).to_have_count(0)
        page.unroute_all(behavior="ignoreErrors")


@pytest.mark.full
def test_from_no_room_file_to_a_look_at_the_tv(page, data, tmp_path, rtsp, broker):
    plan = plan_walk(data, load_avatars(data, "validation"), seconds=85, seed=20, tv_s=25)
    cameras, footage = plan.room.cameras, Path(os.environ.get("ROOMGAZE_CACHE", tmp_path)) / "journey"
    if not (footage / "done").exists():
        write_recording(plan, footage, 20, "walk")
        (footage / "done").touch()
    with (
        started("setup", tmp_path / "room.toml") as setup,
        Subscriber(broker.port, "roomgaze/") as subscriber,
    ):
        open_link(page, setup)
        rtsp.play_in_step({camera.name: footage / f"{camera.name}.mp4" for camera in cameras})
        for camera in cameras:
            fill(
                page,
                "cameras",
                "Add camera",
                address=rtsp.url(camera.name),
                username=USERNAME,
                password=PASSWORD,
            )
            expect(page.locator("#camera-list")).to_contain_text(camera.name)
        page.get_by_role("button", name="Broker").first.click()
        fill(page, "broker", "Save broker", name="Lounge", host=HOST, port=broker.port)
        expect(page.locator("#broker-status")).to_have_text("Connected.")
        expect(page.locator("#setup-cameras figcaption span")).to_have_text(["online"] * 4)
        assert subscriber.heard("lounge/sensing") == ["unconfigured"]

        page.get_by_role("button", name="Calibrate").first.click()
        page.get_by_role("button", name="Start walking").click()
        page.wait_for_timeout(85_000)
        look_at(page, "walk")
        for end, name in {"one": "cam1", "other": "cam2"}.items():
            page.locator(f"[name={end}]").select_option(name)
        distance_m = np.linalg.norm(cameras[0].position_m - cameras[1].position_m)
        fill(
            page,
            "walk",
            "Calibrate",
            distance=f"{distance_m:.2f}",
            height=plan.actors[0].bodies[0].avatar.traits["height_m"],
        )
        expect(page.locator("#notice")).to_have_text("Calibrated.")
        print(page.locator("#report").inner_text())

        expect(page.locator("#sensing")).to_have_text("sensing")
        place_by_clicking(page, "TV", plan.targets[0], cameras)
        look_at(page, "targets")
        wait_for(
            lambda: any(
                '"focus_started"' in each and '"TV"' in each for each in subscriber.heard("lounge/event")
            ),
            100,
        )
    assert tomllib.loads((tmp_path / "room.toml").read_text())["target"][0]["size_m"] == pytest.approx(
        [1.45, 0.82], abs=0.08
    )
