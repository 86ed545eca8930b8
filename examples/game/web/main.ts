// Joins the game, plays, and rejoins whenever the connection ends.

import { attachChat, lastHeard, note } from "./chat.js";
import { explainEnding, explainFailure, idleTimeout, noteAwake } from "./endings.js";
import type { Explanation } from "./endings.js";
import { record, restart } from "./field.js";
import { connect, receivePlayers, webSocket } from "./game.pk.js";
import type { Connection } from "./game.pk.js";
import { element, showStatus, showTrouble } from "./page.js";
import { Meter, clearPanel, showPlayers } from "./panel.js";
import { saved, takeName } from "./saved.js";
import { steering } from "./steering.js";

const maxNameLength = 16; // which always fits the protocol's 48 bytes
const noticeableSilence = 1500; // milliseconds

const hasTouch = matchMedia("(pointer: coarse)").matches;
const hint = hasTouch ? "Touch and hold to steer. Catch dots for coins." : "Steer with the arrows or the mouse, and catch dots for coins. Enter opens the chat.";

let hasPlayed = false;

// Joins, and plays until the connection ends.
async function play(connection: Connection): Promise<Explanation> {
  const meter = new Meter(connection);
  let ownID: number | undefined;

  const world = receivePlayers(connection, ({ change, key, entity }) => meter.countAsJson(change === "removed" ? key : entity));
  // Between two events of one packet, some players have moved and others have not. Here all have.
  world.onApplied = (tick): void => {
    noteAwake();
    if (world.model !== 0) meter.noteModel();
    const own = ownID === undefined ? undefined : world.entities.get(ownID);
    if (own) record(tick, world.entities, own);
  };

  connection.on("welcome", ({ id, resumed }) => {
    ownID = id;
    restart();
    attachChat(connection, resumed);
    if (hasPlayed) note(resumed ? "You have rejoined." : "You have rejoined as a new player.");
    hasPlayed = true;
  });
  connection.send("join", { name: saved.name, token: BigInt(saved.token), heard: lastHeard() });

  const moving = setInterval(() => {
    connection.send("move", steering());
    connection.flush();
  }, 50);
  const reporting = setInterval(() => {
    const { silence } = connection.stats;
    const own = ownID === undefined ? undefined : world.entities.get(ownID);
    if (silence > noticeableSilence) {
      showTrouble(`No signal from the server for ${Math.round(silence / 1000)} s…`);
      clearPanel();
    } else if (own) {
      showStatus(hint);
      showPlayers(connection, world.entities, own);
      meter.showRates();
    }
  }, 200);

  // A browser may freeze a page for its Back button, with the socket open. The player would then linger.
  let hasLeftPage = false;
  window.onpagehide = (): void => {
    hasLeftPage = true;
    void connection.close();
  };

  const ending = await connection.closed;
  clearInterval(moving);
  clearInterval(reporting);
  clearPanel();
  const explanation: Explanation = hasLeftPage ? { text: "You left the page." } : explainEnding(connection, ending);
  // The status soon changes, so the log keeps the cause.
  if (ownID !== undefined) note(explanation.text);
  return explanation;
}

async function playAndRejoin(): Promise<void> {
  const url = new URL("/play", location.href.replace("http", "ws"));
  showStatus("Joining…");
  for (;;) {
    const { text, isFinal } = await connect(webSocket(url), { idleTimeout }).then(play, explainFailure);
    showTrouble(isFinal ? text : `${text} Trying again…`);
    if (isFinal) return;
    // Chance keeps all the pages of a restarted server from returning at once.
    await new Promise((resume) => setTimeout(resume, 1000 + 500 * Math.random()));
  }
}

const nameInput = element<HTMLInputElement>("name");
nameInput.value ||= saved.name;

// On a slow link the form shows before this script has come, and submitting it would then reload the page.
element<HTMLButtonElement>("join").disabled = false;

element("login").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = nameInput.value.trim();
  if (name === "" || name.length > maxNameLength) {
    showTrouble(`Enter a name of 1 to ${maxNameLength} characters.`);
    return;
  }
  takeName(name);
  nameInput.blur();
  element("login").hidden = true;
  element("panel").hidden = false;
  element("talk").hidden = false;
  void playAndRejoin();
});
