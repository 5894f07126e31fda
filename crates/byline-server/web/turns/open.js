/** @import { Entry, Turn } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { ignoreProblem } from "../api/problem.js";
import { proseFollower } from "../markdown/prose.js";
import { avatar } from "../members/avatar.js";
import { creditLine, findCredited, memberOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { settledTurn } from "./drafts.js";

/**
 * An ambient bot's turn waits in the queue, and may leave it with no entry to say so.
 * @param {Turn} turn
 */
export function isStarted({ status }) {
  return status === "started" || status === "waiting";
}

/** The bots that are at work in a thread, each with its answer so far and a way to stop it. */
export class OpenTurns {
  element = el("div", { class: "open-turns" });

  #view;
  /** @type {Map<string | undefined, ReturnType<typeof turnRow>>} */
  #rows = new Map();
  /** @type {Set<string>} A list that was read a moment ago may still name these. */
  #settled = new Set();
  /** @type {Promise<unknown>} Reads take turns, so that an old answer never replaces a newer one. */
  #loading = Promise.resolve();

  /** @param {ThreadView} view */
  constructor(view) {
    const { workspace, access, lifetime } = view;
    this.#view = view;
    workspace.drafts.changes.listen((id) => this.#rows.get(id)?.draw(), lifetime);
    access.mayPost.onChange(() => this.#rows.forEach((row) => row.draw()), lifetime);
  }

  async load() {
    const { workspace, thread } = this.#view;
    const { items } = await workspace.api.get(`/threads/${thread.id}/turns`);
    const started = items.filter(isStarted);
    const credits = started.map((turn) => ({ authorId: turn.botId, actingFor: turn.principalId }));
    await findCredited(workspace, credits);
    for (const turn of started.filter(({ id }) => !this.#settled.has(id))) {
      const row = this.#rows.get(turn.id) ?? turnRow(this.#view, turn);
      if (!this.#rows.has(turn.id)) {
        this.#rows.set(turn.id, row);
        this.element.append(row.element);
      }
      row.draw(turn.status);
    }
  }

  /** @param {Entry[]} entries */
  hear(entries) {
    for (const id of entries.flatMap((entry) => settledTurn(entry) ?? [])) {
      this.#settled.add(id);
      this.#rows.get(id)?.element.remove();
      this.#rows.delete(id);
    }
    if (entries.some(({ payload }) => /^signal\.(dispatch\.started|call\.)/.test(payload.type))) {
      this.#loading = this.#loading.then(() => this.load()).catch(ignoreProblem);
    }
  }
}

/**
 * @param {ThreadView} view
 * @param {Turn} turn
 */
function turnRow({ workspace, access }, { id, botId, principalId, status }) {
  const bot = memberOf(workspace, botId);
  // An outside bot has a role of its own, and acts for nobody.
  const credit = { authorId: botId, actingFor: bot.role ? undefined : principalId };
  const text = el("div", { class: "box draft" });
  const show = proseFollower(workspace, text);
  const state = el("span", { class: "run-status" });
  const halt = () => workspace.api.post(`/turns/${id}/stop`, {});
  const stop = button("button small", () => attempt("The bot was not stopped", halt), "Stop");

  function draw(now = status) {
    status = now;
    const waits = status === "waiting";
    const draft = waits ? "" : workspace.drafts.textOf(id);
    state.dataset.status = waits ? "waiting" : "running";
    state.textContent = waits ? "waiting" : draft ? "writing" : "working";
    stop.hidden = !access.mayPost.value;
    void show(draft);
  }

  const element = el(
    "div",
    { class: "entry", role: "group", "aria-label": `${bot.name} is answering` },
    avatar(bot),
    el("div", { class: "byline" }, creditLine(workspace, credit)),
    el("div", { class: "entry-body" }, text, el("div", { class: "actions" }, state, stop)),
  );
  return { element, draw };
}
