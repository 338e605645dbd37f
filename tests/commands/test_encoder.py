from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from roomgaze.commands.overlay.encoder import KEY_FRAME_S, Vp9Writer
from testbed.servers import program

COLOURS = [(200, 60, 30), (40, 180, 90), (20, 50, 220)]  # red, green, blue
PLAY = """async ([file, times]) => {
    const video = document.createElement("video");
    video.muted = true;
    video.src = URL.createObjectURL(new Blob([new Uint8Array(file)], { type: "video/mp4" }));
    await video.play();
    const canvas = new OffscreenCanvas(1, 1).getContext("2d"), colours = [];
    for (const time of times) {
        video.currentTime = time;
        await new Promise((done) => video.addEventListener("seeked", done, { once: true }));
        canvas.drawImage(video, 0, 0, 1, 1);
        colours.push([...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
    }
    return [video.duration, video.videoWidth, video.videoHeight, colours];
}"""


def test_a_browser_plays_the_video_and_seeks_in_it_with_the_right_colours(tmp_path):
    with closing(Vp9Writer(tmp_path / "out.mp4", (90, 50), 15)) as writer:
        for colour in np.repeat(COLOURS, 15 * KEY_FRAME_S, axis=0):
            writer.write(np.full((50, 90, 3), colour[::-1], np.uint8))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        times_s = [KEY_FRAME_S * part for part in (2.2, 1.2, 0.2)]
        *shape, colours = page.evaluate(PLAY, [list((tmp_path / "out.mp4").read_bytes()), times_s])
    assert shape == [3 * KEY_FRAME_S, 90, 50]
    assert np.array(colours[::-1]) == pytest.approx(np.array(COLOURS), abs=6)
