// The live view: the plan, each person's odds, the events, and the cameras.

import { Cameras } from "./cameras.js";
import { $, bar, colourOf, focusName, html, show } from "./dom.js";
import { drawPlan } from "./plan.js";

const LIKELIEST = 3;
const SENTENCES = {
  person_entered: (e) => `Person ${e.person} came in`,
  person_left: (e) => `Person ${e.person} ${e.reason === "left" ? "left" : `is out of sight (${e.reason})`}`,
  focus_started: (e) => `Person ${e.person} looks at ${focusName(e.target)}`,
  focus_ended: (e) => `Person ${e.person} stopped looking at ${focusName(e.target)}`,
  mutual_gaze_started: (e) => `${e.people.join(" and ")} look at each other`,
  mutual_gaze_ended: (e) => `${e.people.join(" and ")} stopped looking at each other`,
  joint_attention_started: (e) =>
    `${e.people.join(" and ")} both look at ${focusName(e.target)}, ${e.first} first`,
  joint_attention_ended: (e) => `Joint attention to ${focusName(e.target)} ended`,
};

export const cameras = new Cameras($("#live-cameras"));
let everyFocus = false;
$("#people").before(
  html(
    "label",
    { class: "tick" },
    html("input", { type: "checkbox", onchange: (event) => (everyFocus = event.target.checked) }),
    " Show every focus",
  ),
);

export function draw(live) {
  drawPlan($("#live-plan"), live);
  cameras.draw(live);
  const nobody = html(
    "p",
    {},
    live.sensing === "ok" ? "Nobody is here." : "The hub cannot tell who is here.",
  );
  $("#people").replaceChildren(...(live.people.length ? live.people.map(person) : [nobody]));
  show(
    $("#events"),
    live.events.map((event) => ({ ...event, time_s: Math.round(event.time_s) })),
    (events) => events.map(entry),
  );
  const { fps, tick_median_ms, floor_share } = live.health;
  const seen = floor_share ? `, ${Math.round(100 * floor_share)}% of the floor seen` : "";
  $("#health").textContent = fps ? `${fps} fps, ${tick_median_ms} ms a tick${seen}` : "";
}

function person({ id, odds, yaw_deg, posture }) {
  const rows = odds
    .filter(([focus]) => focus !== `person:${id}`)
    .slice(0, everyFocus ? undefined : LIKELIEST);
  const row = ([focus, odd]) =>
    html(
      "div",
      { class: "odd" },
      html("span", {}, focusName(focus)),
      bar(odd, colourOf(id)),
      html("span", {}, `${Math.round(100 * odd)}%`),
    );
  const unread = html("div", {}, "The head cannot be read.");
  const details = [
    ...(posture ? [html("div", {}, posture)] : []),
    ...(yaw_deg === null ? [unread] : rows.map(row)),
  ];
  return html(
    "div",
    { class: "person" },
    html("b", { style: `background: ${colourOf(id)}` }, id),
    html("div", {}, ...details),
  );
}

function entry(event) {
  const lasted =
    event.duration_s === undefined ? "" : html("small", {}, `, after ${event.duration_s.toFixed(1)} s`);
  return html(
    "li",
    {},
    html("time", {}, new Date(1000 * event.time_s).toLocaleTimeString()),
    SENTENCES[event.event_type](event),
    lasted,
  );
}
