from contextlib import closing

import numpy as np
from playwright.sync_api import sync_playwright

from roomgaze.commands.overlay.encoder import KEY_FRAME_S, Vp9Writer
from testbed.servers import program

COLOURS = [(200, 60, 30), (40, 180, 90), (20, 50, 220)]  # red, green, blue
SHOWS = """([video, colour]) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(video, 0, 0, 1, 1);
    return colour.every((value, index) => Math.abs(canvas.getImageData(0, 0, 1, 1).data[index] - value) < 6);
}"""


def test_a_browser_plays_the_video_and_seeks_in_it_with_the_right_colours(tmp_path):
    with closing(Vp9Writer(tmp_path / "out.mp4", (90, 50), 15)) as writer:
        for colour in np.repeat(COLOURS, 15 * KEY_FRAME_S, axis=0):
            writer.write(np.full((50, 90, 3), colour[::-1], np.uint8))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=program("chromium"), args=["--allow-file-access-from-files"]
        ).new_page()
        (tmp_path / "page.html").write_text('<video src="out.mp4" autoplay muted></video>')
        page.goto((tmp_path / "page.html").as_uri())
        video = page.locator("video").element_handle()
        page.wait_for_function("(video) => video.currentTime > 0", arg=video)
        assert video.evaluate("(v) => [v.duration, v.videoWidth, v.videoHeight]") == [3 * KEY_FRAME_S, 90, 50]
        for part in (2, 0, 1):
            video.evaluate("(v, time) => { v.pause(); v.currentTime = time; }", KEY_FRAME_S * (part + 0.3))
            page.wait_for_function(SHOWS, arg=[video, COLOURS[part]])
