import { watchWindow } from "./attention.js";
import { part, showWhen } from "./dom.js";
import { ignoreEchoes } from "./keys.js";
import { Run } from "./run.js";
import { Stage } from "./stage.js";

const { stateUrl = "", eventsUrl = "" } = document.body.dataset;
const stage = new Stage();
/** @type {Run} */
const run = new Run(
  { state: stateUrl, events: eventsUrl },
  {
    changed: () => stage.show(run),
    trouble: (trouble) => showWhen(part(document, "connection"), [trouble]),
    refused: ({ message }) => stage.explain(message),
    stopped: (code) => stage.stop(code === "superseded" ? code : "unknown_run"),
  },
);

ignoreEchoes();
watchWindow(run);
run.open();
