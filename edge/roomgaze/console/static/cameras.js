// Each camera's health and, only while it is shown, its picture with what the hub sees in it.

import { colourOf, html, points, show, svg } from "./dom.js";

const WIDTH = 1000; // of a picture, in the overlay's units
const REFRESH_MS = 250;

export class Cameras {
  // With `onClick(index, x, y)`, every picture is always shown. Places are in picture widths.
  constructor(parent, onClick) {
    Object.assign(this, { parent, onClick, tiles: [] });
  }

  get shown() {
    return this.tiles.flatMap((tile, index) => (tile.frame.offsetParent ? [index] : []));
  }

  // `marks(index)` gives that camera's {dots, clicks}.
  draw(live, marks = () => ({})) {
    show(
      this.parent,
      live.cameras.map((camera) => camera.name),
      (names) => {
        this.tiles = names.map((name, index) => this.#tile(name, index));
        return this.tiles.map((tile) => tile.figure);
      },
    );
    live.cameras.forEach((camera, index) => {
      const tile = this.tiles[index];
      tile.status.textContent = live.sensing === "privacy" ? "closed" : camera.online ? "online" : "offline";
      tile.status.classList.toggle("good", camera.online && !camera.problem);
      tile.problem.textContent = camera.problem ?? "";
      tile.picture.hidden = tile.overlay.hidden = !camera.online;
      if (camera.online && tile.frame.offsetParent) this.#refresh(tile, index);
      tile.overlay.setAttribute("viewBox", [
        0,
        0,
        WIDTH,
        (WIDTH * tile.picture.naturalHeight) / tile.picture.naturalWidth || 1,
      ]);
      tile.overlay.replaceChildren(...overlay(camera, live, marks(index)));
    });
  }

  #tile(name, index) {
    const [status, problem, picture, overlay] = [
      html("span", {}),
      html("p", {}),
      html("img", { alt: "" }),
      svg("svg", {}),
    ];
    const frame = html("div", { class: "picture" }, picture, overlay);
    const caption = html("figcaption", {}, html("b", {}, name), status);
    if (this.onClick) {
      frame.onclick = (event) => {
        const box = picture.getBoundingClientRect();
        if (box.width)
          this.onClick(index, (event.clientX - box.left) / box.width, (event.clientY - box.top) / box.width);
      };
    } else {
      frame.hidden = true;
      const toggle = (event) => {
        frame.hidden = !frame.hidden;
        event.target.textContent = frame.hidden ? "Show" : "Hide";
      };
      caption.append(html("button", { class: "quiet", onclick: toggle }, "Show"));
    }
    return {
      figure: html("figure", {}, caption, frame, problem),
      status,
      problem,
      picture,
      overlay,
      frame,
      dueMs: 0,
    };
  }

  async #refresh(tile, index) {
    if (performance.now() < tile.dueMs) return;
    tile.dueMs = Infinity;
    try {
      const response = await fetch(`/api/picture/${index}`);
      if (!response.ok) return;
      const old = tile.picture.src;
      tile.picture.src = URL.createObjectURL(await response.blob());
      URL.revokeObjectURL(old);
    } catch {
      // The next poll reports a hub that does not answer.
    } finally {
      tile.dueMs = performance.now() + REFRESH_MS;
    }
  }
}

function overlay(camera, live, { dots = [], clicks = [] }) {
  const scaled = (shape) => shape.map(([x, y]) => [WIDTH * x, WIDTH * y]);
  const targets = (camera.targets ?? []).flatMap((shape, index) => {
    const kind = `target ${live.plan.targets[index].viewers ? "watched" : ""}`;
    return shape ? [svg("polygon", { class: kind, points: points(scaled(shape)) })] : [];
  });
  const heads = (camera.heads ?? []).flatMap((shape, index) => {
    if (!shape) return [];
    const [[cx, cy], rim, tail, tip] = scaled(shape);
    const pen = { fill: "none", stroke: colourOf(live.people[index].id), "stroke-width": 2.5 };
    return [
      svg("circle", { cx, cy, r: Math.hypot(rim[0] - cx, rim[1] - cy), ...pen }),
      svg("path", { d: `M${tail}L${tip}`, ...pen }),
    ];
  });
  return [
    ...targets,
    ...heads,
    svg("path", {
      d: scaled(dots)
        .map((dot) => `M${dot}h0`)
        .join(""),
      stroke: "#58d69a",
      "stroke-width": 4,
    }),
    ...scaled(clicks).map(([cx, cy]) => svg("circle", { class: "sketch", cx, cy, r: 12 })),
  ];
}
