/** @import { Entry, Turn } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { ignoreProblem } from "../api/problem.js";
import { replyLine } from "../entries/reply.js";
import { proseFollower } from "../markdown/prose.js";
import { avatar } from "../members/avatar.js";
import { creditLine, findCredited, memberOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { arrange, el } from "../page/dom.js";
import { settledTurn } from "./drafts.js";

/** @param {Entry} entry */
export function isTurnFact({ payload }) {
  return /^signal\.(turn|dispatch|call)\./.test(payload.type);
}

/** The bots at work in a thread and then those queued, each with its answer so far and a Stop. */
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
    // An ambient bot's turn may leave the queue with no entry to say so.
    const open = items.filter(({ ambient, status }) => !(ambient && status === "queued"));
    const credits = open.map((turn) => ({ authorId: turn.botId, actingFor: turn.principalId }));
    await findCredited(workspace, credits);
    for (const turn of open.filter(({ id }) => !this.#settled.has(id))) {
      const row = this.#rows.get(turn.id) ?? turnRow(this.#view, turn);
      this.#rows.set(turn.id, row);
      row.draw(turn.status);
    }
    const rows = [...this.#rows.values()];
    rows.sort((a, b) => Number(a.isQueued()) - Number(b.isQueued()));
    const elements = rows.map(({ element }) => element);
    arrange(this.element, elements);
  }

  /** @param {Entry[]} entries */
  hear(entries) {
    for (const id of entries.flatMap((entry) => settledTurn(entry) ?? [])) {
      this.#settled.add(id);
      this.#rows.get(id)?.element.remove();
      this.#rows.delete(id);
    }
    if (entries.some((entry) => isTurnFact(entry) && !settledTurn(entry))) {
      this.#loading = this.#loading.then(() => this.load()).catch(ignoreProblem);
    }
  }
}

/**
 * @param {ThreadView} view
 * @param {Turn} turn
 */
function turnRow(view, { id, botId, principalId, entryId, status, ambient }) {
  const { workspace, access } = view;
  const bot = memberOf(workspace, botId);
  // An outside bot has a role of its own, and acts for nobody.
  const credit = { authorId: botId, actingFor: bot.role ? undefined : principalId };
  // One person may have several turns queued, which only their messages tell apart.
  const question = status === "queued" && replyLine(view, entryId);
  const text = el("div", { class: "box draft" });
  const show = proseFollower(workspace, text);
  const state = el("span", { class: "run-status" });
  const halt = () => workspace.api.post(`/turns/${id}/stop`, {});
  const stop = button("button small", () => attempt("The bot was not stopped", halt), "Stop");

  function draw(now = status) {
    status = now;
    const draft = status === "waiting" ? "" : workspace.drafts.textOf(id);
    const works = status === "started" || draft !== "";
    state.dataset.status = works ? "running" : status;
    state.textContent = draft ? "writing" : works ? "working" : status;
    element.ariaLabel = `${bot.name} is ${isQueued() ? "queued" : "answering"}`;
    element.hidden &&= !draft;
    stop.hidden = !access.mayPost.value;
    void show(draft);
  }

  const isQueued = () => state.dataset.status === "queued";
  const actions = el("div", { class: "actions" }, state, stop);
  const element = el(
    "div",
    // An ambient bot may have nothing to say, so it is not seen until it writes.
    { class: "entry", role: "group", hidden: ambient },
    avatar(bot),
    el("div", { class: "byline" }, creditLine(workspace, credit)),
    el("div", { class: "entry-body" }, question, text, actions),
  );
  return { element, draw, isQueued };
}
