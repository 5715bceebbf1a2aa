// The workbench: a small chat product on the control API. Each view draws itself from the shared state.

import { follow } from "./api.js";
import { byId } from "./dom.js";
import { onChange, refresh, state } from "./state.js";
import "./sidebar.js";
import "./header.js";
import "./transcript.js";
import "./manual.js";
import "./composer.js";
import "./stage.js";
import "./builds.js";
import "./inspector.js";
import "./panel.js";
import "./duties.js";

onChange(() => {
  const connection = byId("connection");
  connection.hidden = !state.fault;
  connection.textContent =
    state.fault?.code === "unauthorized"
      ? "The token in this address is missing or wrong. Open the address that wakehost dev printed."
      : `${state.fault?.message}. Reconnecting…`;
});

addEventListener("hashchange", refresh);
follow("/dev/events", refresh);
