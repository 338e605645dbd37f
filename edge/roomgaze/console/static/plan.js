// The floor plan. It draws in centimetres, with y turned over: browsers round very small text.

import { colourOf, points, svg } from "./dom.js";

const MARGIN_CM = 70;
const at = ([x, y]) => [100 * x, -100 * y];
const polygon = (corners, kind) => svg("polygon", { class: kind, points: points(corners.map(at)) });
const toward = ([x, y], yawDeg, cm) => [
  x + cm * Math.cos((yawDeg * Math.PI) / 180),
  y - cm * Math.sin((yawDeg * Math.PI) / 180),
];
const wedge = (from, yawDeg, halfDeg, cm) =>
  `M${from}L${toward(from, yawDeg - halfDeg, cm)}A${cm} ${cm} 0 0 0 ${toward(from, yawDeg + halfDeg, cm)}z`;

export function drawPlan(element, live, sketch = []) {
  const { plan, people } = live;
  const cameras = live.cameras.filter((camera) => camera.position_m);
  const fixed = [
    ...(plan.outline_m ?? plan.covered_m),
    ...cameras.map((camera) => camera.position_m),
    ...plan.targets.flatMap((target) => target.corners_m),
  ];
  element.parentElement.hidden = cameras.length === 0;
  if (cameras.length === 0) return;
  const [left, top] = [0, 1].map((axis) => Math.min(...fixed.map((point) => at(point)[axis])) - MARGIN_CM);
  const [right, bottom] = [0, 1].map(
    (axis) => Math.max(...fixed.map((point) => at(point)[axis])) + MARGIN_CM,
  );
  element.setAttribute("viewBox", [left, top, right - left, bottom - top]);

  const size = 13 / (element.getScreenCTM()?.a || 1); // of text, so that it is 13 px on any screen
  const label = ([x, y], text, more = {}) => svg("text", { x, y, "font-size": size, ...more }, text);
  const metres = (from, to) =>
    Array.from(
      { length: Math.floor(to / 100) - Math.ceil(from / 100) + 1 },
      (_, i) => 100 * (Math.ceil(from / 100) + i),
    );
  const lines = [
    ...metres(left, right).map((x) => `M${x} ${top}V${bottom}`),
    ...metres(top, bottom).map((y) => `M${left} ${y}H${right}`),
  ];
  const places = new Map([
    ...plan.targets.map((t) => [t.name, t.center_m]),
    ...people.map((p) => [`person:${p.id}`, p.position_m]),
  ]);

  element.replaceChildren(
    svg("path", { class: "grid", d: lines.join("") }),
    polygon(plan.covered_m, "covered"),
    polygon(plan.outline_m ?? [], "outline"),
    ...plan.ignored.map((zone) => polygon(zone, "ignored")),
    ...cameras.flatMap((camera) => [
      svg("path", {
        d: wedge(at(camera.position_m), camera.yaw_deg, 32, 32),
        fill: camera.online && !camera.problem ? "#97a4b566" : "#ffb86b",
      }),
      label(toward(at(camera.position_m), camera.yaw_deg, -35), camera.name),
    ]),
    ...plan.targets.flatMap((target) => {
      const [x, y] = at(target.center_m);
      const watched = target.viewers ? "watched" : "";
      const place =
        { point: [x, y - 2 * size], surface: [x, y] }[target.shape] ?? toward([x, y], target.facing_deg, -32);
      return [
        target.shape === "point"
          ? svg("circle", { class: `target ${watched}`, cx: x, cy: y, r: 8 })
          : polygon(target.corners_m, `target ${watched}`),
        label(place, target.viewers ? `${target.name} · ${target.viewers}` : target.name, { class: watched }),
      ];
    }),
    ...people.flatMap((person) => {
      const [from, colour] = [at(person.position_m), colourOf(person.id)];
      if (person.yaw_deg === null) return []; // a head that cannot be read has no direction and no focus
      return [
        svg("path", {
          d: wedge(from, person.yaw_deg, Math.min(2 * person.yaw_sigma_deg, 89), 85),
          fill: colour,
          opacity: 0.35,
        }),
        svg("path", {
          d: `M${from}L${at(places.get(person.focus) ?? person.position_m)}`,
          stroke: colour,
          "stroke-width": 2,
          "stroke-dasharray": "2 7",
        }),
      ];
    }),
    ...people.flatMap((person) => {
      const [cx, cy] = at(person.position_m);
      return [
        svg("circle", { cx, cy, r: Math.max(15, 0.9 * size), fill: colourOf(person.id) }),
        label([cx, cy], person.id, { style: "fill: #10151c; font-weight: 700" }),
      ];
    }),
    polygon(sketch, "sketch"),
    ...sketch.map(at).map(([cx, cy]) => svg("circle", { class: "sketch", cx, cy, r: 5 })),
  );
}

export function clickedMetres(element, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
    element.getScreenCTM().inverse(),
  );
  return [Math.round(x) / 100, Math.round(-y) / 100];
}
