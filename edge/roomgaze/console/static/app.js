// Asks the hub a few times a second, and has the open tab draw the answer.

import { $, ask, html, show } from "./dom.js";
import * as live from "./live.js";
import * as setup from "./setup.js";

const POLL_MS = 200;
const SETUP_EVERY = 5; // polls
const SENSING = {
  ok: "sensing",
  starting: "starting",
  unconfigured: "not set up yet",
  blind: "blind",
  privacy: "privacy mode",
};

// Only `roomgaze setup` has a set-up.
const editable = await setup.refresh().then(
  () => true,
  (error) => error.status !== 404,
);
$("nav").hidden = !editable;

async function poll(number) {
  const tab = editable && location.hash !== "#live" ? setup : live;
  $("#setup").hidden = tab !== setup;
  $("#live").hidden = tab !== live;
  for (const link of $("nav").children)
    link.ariaCurrent = (link.hash === "#live") === (tab === live) ? "page" : null;
  let problems;
  try {
    if (tab === setup && number % SETUP_EVERY === 0) await setup.refresh();
    const now = await ask("GET", `/api/live?${tab.cameras.shown.map((index) => `views=${index}`).join("&")}`);
    $("#room").textContent = now.room;
    Object.assign($("#sensing"), {
      textContent: SENSING[now.sensing],
      className: `badge ${now.sensing === "ok" ? "good" : ""}`,
    });
    problems = [...now.problems, ...(now.broker && tab === live ? [`Broker: ${now.broker}`] : [])];
    tab.draw(now);
  } catch (error) {
    Object.assign($("#sensing"), { textContent: "no contact", className: "badge" });
    problems = [error.status ? error.message : "The hub does not answer. What is shown here is old."];
  }
  show($("#problems"), problems, (texts) => texts.map((text) => html("p", {}, text)));
}

for (let number = 0; ; number++) {
  if (!document.hidden) await poll(number);
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
