// Transcripts, and the shown chat's. Records are only ever added, so each is drawn once.

/** @import { Output, TranscriptRecord, TurnRecord } from "./types.js" */

import { byId, draw, h } from "./dom.js";
import { permissionCard, settle } from "./permission.js";
import { appName, onChange, state } from "./state.js";

const AGENTS = {
  script: ["Script", "scripted, not a model"],
  manual: ["Manual", "answered by you"],
  model: ["Model", "a language model"],
  acp: ["Agent", "over ACP"],
};
const ENDINGS = { stopped: "The turn was stopped.", interrupted: "The host stopped during this turn." };

/** @param {TurnRecord} record */
function opening({ app, message, prompt }) {
  if (app === null) return h("p", { class: "person" }, prompt);
  return h(
    "article",
    { class: "wake" },
    h(
      "header",
      { "data-icon": "bolt" },
      h("strong", {}, appName(app)),
      h("span", { class: "tag" }, "via Plugin"),
    ),
    h("p", {}, message),
    h("details", {}, h("summary", {}, "Prompt"), h("pre", {}, prompt)),
  );
}

/** @param {Output} output */
function result({ text, structured, media, isError, code, terminate }) {
  const medium = (/** @type {Output["media"][number]} */ { mediaType, data }) =>
    /^image\/[\w.+-]+$/.test(mediaType)
      ? h("img", { src: `data:${mediaType};base64,${data}`, alt: "An image that the tool returned" })
      : h("span", { class: "tag" }, mediaType);
  return h(
    "div",
    { class: "result" },
    isError && h("span", { class: "tag bad" }, code ?? "error"),
    text && h("pre", {}, text),
    ...media.map(medium),
    structured != null &&
      h("details", {}, h("summary", {}, "Structured"), h("pre", {}, JSON.stringify(structured, null, 2))),
    terminate && h("small", {}, "Ended the turn"),
  );
}

/**
 * Gives a function that draws a session's records in `log`, and says whether that was another session's before.
 * @param {HTMLElement} log
 */
export function transcriptIn(log) {
  /** @type {{ session?: string, count: number }} */
  let shown = { count: 0 };
  /**
   * The last turn's label, until its agent has done something; and its calls that have no result yet.
   * @type {{ id: string, label?: HTMLElement, calls: Map<number, HTMLElement> }}
   */
  let turn = { id: "", calls: new Map() };

  /** @param {HTMLElement} step */
  function addStep(step) {
    if (turn.label) log.append(turn.label);
    turn.label = undefined;
    log.append(step);
  }

  /** @param {TranscriptRecord} record */
  function add(record) {
    switch (record.type) {
      case "turn": {
        const [name, note] = AGENTS[record.agent];
        const label = h("p", { class: "speaker" }, h("strong", {}, name), ` ${note}`);
        turn = { id: record.id, label, calls: new Map() };
        log.append(opening(record));
        break;
      }
      case "text":
        if (log.lastElementChild?.matches(".agent")) log.lastElementChild.append(record.text);
        else addStep(h("p", { class: "agent" }, record.text));
        break;
      case "call": {
        const name = h("header", { "data-icon": "tool" }, h("code", {}, record.name));
        const written = h("pre", { class: "arguments" }, JSON.stringify(record.arguments));
        const call = h("article", { class: "call", "aria-busy": "true" }, name, written);
        turn.calls.set(record.id, call);
        addStep(call);
        break;
      }
      case "result":
        turn.calls.get(record.id)?.append(result(record.output));
        turn.calls.get(record.id)?.removeAttribute("aria-busy");
        turn.calls.delete(record.id);
        break;
      case "permission":
        addStep(permissionCard(turn.id, record));
        break;
      case "decided":
        settle(log, `[data-request="${record.id}"]`, record.choice);
        break;
      case "end":
        settle(log, "[data-request]", null);
        for (const call of turn.calls.values()) call.removeAttribute("aria-busy");
        if (record.outcome === "failed") addStep(h("p", { class: "failure" }, `No answer: ${record.cause}`));
        else if (record.outcome !== "done") log.append(h("p", { class: "ending" }, ENDINGS[record.outcome]));
        break;
    }
  }

  /** @type {(session: string | undefined, records: TranscriptRecord[]) => boolean} */
  const drawRecords = (session, records) => {
    const isAnother = shown.session !== session;
    if (isAnother) log.replaceChildren();
    records.slice(isAnother ? 0 : shown.count).forEach(add);
    shown = { session, count: records.length };
    return isAnother;
  };
  return drawRecords;
}

function drawWelcome() {
  const welcome = byId("welcome");
  welcome.hidden = state.transcript.records.length > 0;
  const [title, text] = !state.chat
    ? ["No chats", "Start one with New chat."]
    : state.app
      ? [`${state.app.name} is open`, "Use it, and its wakes and the agent's answers show here."]
      : ["A new chat", "Type @ to open an app."];
  draw(welcome, title, () => [h("h2", {}, title), h("p", {}, text)]);
}

const drawTranscript = transcriptIn(byId("transcript"));

onChange(() => {
  if (drawTranscript(state.chat?.id, state.transcript.records)) byId("scroller").scrollTop = 0;
  drawWelcome();
});
