// The set-up: a form for each step, beside the pictures and the plan. Each step saves to the room file.

import { Cameras } from "./cameras.js";
import { $, ask, bar, html, show } from "./dom.js";
import { SUB_STREAMS } from "./makers.js";
import { clickedMetres, drawPlan } from "./plan.js";

const STEPS = {
  cameras: "Cameras",
  broker: "Broker",
  walk: "Calibrate",
  targets: "Targets",
  outline: "Outline",
  finish: "Finish",
};
const form = (name) => $(`#step-${name}`).elements;

let file; // the room file as the hub last gave it
let step = "cameras";
let saving = false;
let changing = null; // the index of the camera in the form
let clicks = []; // in pictures
let sketch = []; // on the plan

export const cameras = new Cameras($("#setup-cameras"), (camera, x, y) => {
  if (step !== "targets" || file.camera.length < 2 || clicks.length >= 2 * cornersNeeded()) return;
  if (clicks.length % 2 && clicks.at(-1).camera === camera) clicks.pop();
  [clicks, sketch] = [[...clicks, { camera, x, y }], []];
});

$("#setup-plan").onclick = (event) => {
  if (step === "outline" || (step === "targets" && sketch.length < cornersNeeded())) {
    [clicks, sketch] = [[], [...sketch, clickedMetres($("#setup-plan"), event)]];
  }
};

export async function refresh() {
  const [before, now] = [file, await ask("GET", "/api/setup")];
  if (saving || file !== before) return; // the answer may be older than our own edit
  file = now;
  if (now.revision === before?.revision) return;
  prefill(); // so that no form holds what the file no longer does
  if (before) say("The room file has been changed elsewhere. The forms now show it.", false);
}

export function draw(live) {
  const calibrated = live.cameras.some((camera) => camera.position_m);
  const done = {
    cameras: live.cameras.length > 0 && live.cameras.every((camera) => camera.online),
    broker: live.broker === null,
    walk: calibrated,
    targets: file.target.length > 0,
    outline: file.room.outline_m !== null,
    finish: file.lacking === null,
  };
  show($("#steps"), [step, done], () =>
    Object.entries(STEPS).map(([name, title]) =>
      html(
        "li",
        {},
        html(
          "button",
          {
            class: done[name] ? "done" : "",
            ...(name === step && { "aria-current": "step" }),
            onclick: () => goTo(name),
          },
          title,
        ),
      ),
    ),
  );
  for (const name in STEPS) $(`#step-${name}`).hidden = name !== step;
  $(".views").classList.toggle("clicking", step === "targets" || step === "outline");
  $("#setup-cameras").hidden = step === "outline" && calibrated;

  list("camera", "#camera-list", (camera) => [camera.name, camera.host]);
  list("target", "#target-list", (target) => [
    target.name,
    target.size_m ? `${target.shape}, ${target.size_m.join(" × ")} m` : target.shape,
  ]);
  list("ignore", "#zone-list", (zone) => [zone.name ?? "Ignored zone", `${zone.outline_m.length} corners`]);
  $("#broker-status").textContent = file.mqtt
    ? live.broker === null
      ? "Connected."
      : `Broker: ${live.broker}`
    : "";
  $("#broker-status").classList.toggle("good", live.broker === null);
  $("#path").textContent = file.path;
  $("#lacking").textContent = file.lacking ? `The hub cannot sense yet: ${file.lacking}` : "";
  drawWalk();
  drawHint(calibrated, live.cameras.length === 1);
  for (const name of ["outline", "ignore"]) form("outline")[name].disabled = sketch.length < 3;
  cameras.draw(live, (index) => ({
    dots: file.walk?.cameras[index]?.dots,
    clicks: clicks.filter((c) => c.camera === index).map((c) => [c.x, c.y]),
  }));
  drawPlan($("#setup-plan"), live, sketch);
}

function goTo(name) {
  [step, clicks, sketch] = [name, [], []];
  $("#notice").textContent = "";
}

function list(table, selector, describe) {
  const remove = (index) =>
    html(
      "button",
      { type: "button", class: "quiet", onclick: () => attempt(() => edit(table, null, index)) },
      "Remove",
    );
  const change = (index) =>
    table === "camera"
      ? html("button", { type: "button", class: "quiet", onclick: () => fillCamera(index) }, "Change")
      : "";
  show($(selector), file[table].map(describe), (things) =>
    things.map(([name, detail], index) =>
      html("li", {}, html("b", {}, name), html("small", {}, detail), change(index), remove(index)),
    ),
  );
}

function drawWalk() {
  const [walk, names] = [file.walk, file.camera.map((camera) => camera.name)];
  $("#walking").hidden = walk === null;
  $("#start-walk").hidden = walk !== null;
  $("#walk-over").hidden = !walk?.over;
  for (const select of [form("walk").one, form("walk").other])
    show(select, names, () => ["", ...names].map((name) => new Option(name)));
  show($("#coverage"), walk?.cameras.map((camera) => camera.shared_s) ?? [], (seconds) =>
    seconds.map((s, index) =>
      html(
        "div",
        { class: "odd" },
        html("span", {}, names[index]),
        bar(s / walk.wanted_s),
        html("span", {}, `${s} s`),
      ),
    ),
  );
}

function cornersNeeded() {
  return { point: 1, surface: 3 }[form("targets").shape.value] ?? 2;
}

function drawHint(calibrated, oneCamera) {
  const { shape, middle, tall } = form("targets");
  const [needed, upright] = [cornersNeeded(), ["screen", "panel"].includes(shape.value)];
  const ready = clicks.length === 2 * needed || sketch.length === needed;
  const spot =
    needed === 1
      ? "it"
      : clicks.length < 2
        ? "one of its corners"
        : upright
          ? "the diagonally opposite corner"
          : "the next corner round it";
  const onPlan = needed === 1 ? "it" : upright ? "its two ends" : "three of its corners, in order,";
  const hints = [
    [!calibrated, "Calibrate first."],
    [ready, "Placed. Add it."],
    [sketch.length, "Click the next on the plan."],
    [oneCamera, `Click ${onPlan} on the plan.`],
    [clicks.length % 2, "Now click the same spot in another camera's picture."],
    [clicks.length, `Click ${spot} in a picture.`],
    [true, `Click ${spot} in a picture. Or click ${onPlan} on the plan.`],
  ];
  $("#target-hint").textContent = hints.find(([applies]) => applies)[1];
  middle.parentElement.hidden = sketch.length === 0;
  tall.parentElement.hidden = sketch.length === 0 || !upright;
  $("#step-targets > button").disabled = !ready;
}

function fillCamera(index) {
  const { name, address, username } = form("cameras");
  const camera = file.camera[index];
  changing = index;
  const free = Array.from({ length: 9 }, (_, i) => `cam${i + 1}`).find(
    (each) => !file.camera.some((other) => other.name === each),
  );
  [name.value, address.value, address.required] = [camera?.name ?? free, "", !camera];
  address.placeholder = camera ? "as it is" : "192.168.1.20";
  if (camera) username.value = camera.username ?? "";
  $("#step-cameras > button").textContent = camera ? "Save camera" : "Add camera";
}

function prefill() {
  form("cameras").make.replaceChildren(...Object.keys(SUB_STREAMS).map((make) => new Option(make)));
  fillCamera(null);
  for (const [key, value] of Object.entries(file.mqtt ?? {}))
    form("broker")[key][key === "tls" ? "checked" : "value"] = value ?? "";
  form("broker").password.placeholder = file.mqtt?.username ? "as it is" : "";
  form("broker").name.value = file.mqtt || file.room.name !== "Room" ? file.room.name : "";
  form("finish").open.checked = file.console.host !== "127.0.0.1";
  form("finish").password.placeholder = file.console.on ? "as it is" : "none: that page is off";
}

async function edit(table, values, index = null) {
  file = await ask("POST", "/api/edit", { revision: file.revision, table, index, values });
  if (table === "camera") fillCamera(null);
}

// An empty password field keeps the stored one.
const login = (username, password) => ({
  username: username.value || null,
  ...(username.value ? password.value && { password: password.value } : { password: null }),
});

function say(text, good) {
  Object.assign($("#notice"), { textContent: text, className: good ? "good" : "" });
}

// Runs an action, and shows what came of it.
async function attempt(action, working = "Saving…", success = "Saved.") {
  say(working, true);
  saving = true;
  try {
    await action();
    say(success, true);
  } catch (error) {
    say(error.message, false);
  }
  saving = false;
}

function onSubmit(name, action, ...words) {
  $(`#step-${name}`).onsubmit = (event) => {
    event.preventDefault();
    attempt(() => action(form(name), event.submitter), ...words);
  };
}

onSubmit("cameras", ({ name, make, address, username, password }) => {
  const given = address.value.trim();
  const path = given.includes("/")
    ? ""
    : /:\d+$/.test(given)
      ? SUB_STREAMS[make.value].replace(/^:\d+/, "")
      : SUB_STREAMS[make.value];
  const url = given.includes("://") ? given : `rtsp://${given}${path}`;
  return edit("camera", { name: name.value, ...(given && { url }), ...login(username, password) }, changing);
});

form("broker").tls.onchange = (event) => (form("broker").port.value = event.target.checked ? 8883 : 1883);
onSubmit("broker", async ({ name, host, port, tls, username, password }) => {
  if (name.value !== file.room.name) await edit("room", { name: name.value }); // first: it names the topics
  await edit("mqtt", { host: host.value, port: +port.value, tls: tls.checked, ...login(username, password) });
  await ask("POST", "/api/check-broker");
});

$("#start-walk").onclick = $("#restart-walk").onclick = () =>
  attempt(async () => (file = await ask("PUT", "/api/walk")), "", "");
$("#cancel-walk").onclick = () => attempt(async () => (file = await ask("DELETE", "/api/walk")), "", "");
onSubmit(
  "walk",
  async ({ one, other, distance, height }) => {
    const { report } = await ask("POST", "/api/walk", {
      one: one.value,
      other: other.value,
      distance_m: +distance.value,
      height_m: +height.value,
    });
    $("#report").replaceChildren(...report.map((line) => html("li", {}, line)));
    file = await ask("GET", "/api/setup");
  },
  "Working it out…",
  "Calibrated.",
);

onSubmit("targets", async ({ name, shape, middle, tall }) => {
  const half = tall.parentElement.hidden ? 0 : tall.value / 2;
  const corners = sketch.length
    ? sketch.map((point, index) => [...point, +middle.value + (index ? half : -half)])
    : [0, 2, 4].map((first) => clicks.slice(first, first + 2)).filter((pair) => pair.length);
  await edit("target", {
    name: name.value,
    ...(await ask("POST", "/api/place", { shape: shape.value, corners })),
  });
  [name.value, clicks, sketch] = ["", [], []];
});
form("targets").shape.onchange = () => goTo("targets");

onSubmit("outline", async (_, button) => {
  await edit(button.name === "ignore" ? "ignore" : "room", { outline_m: sketch });
  sketch = [];
});
for (const button of document.querySelectorAll(".again")) button.onclick = () => goTo(step);

onSubmit("finish", async ({ password, open }) => {
  const moved = open.checked !== (file.console.host !== "127.0.0.1");
  if (password.value || moved) {
    await edit("console", {
      ...(password.value && { password: password.value }),
      ...(moved && { host: open.checked ? "0.0.0.0" : null }),
    });
  }
});
