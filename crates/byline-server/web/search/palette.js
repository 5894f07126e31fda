/** @import { Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Command } from "./commands.js" */
import { ignoreProblem } from "../api/problem.js";
import { Choices } from "../page/choices.js";
import { el, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { showModal } from "../page/modal.js";
import { navigate, paths } from "../page/router.js";
import { titleOf } from "../threads/direct.js";
import { commands } from "./commands.js";

const MOST = 10;
const RECENT_THREADS = 4;

export const PALETTE_KEYS = /Mac|iP/.test(navigator.platform) ? "⌘K" : "Ctrl K";

/** @param {Workspace} workspace */
export function listenForPalette(workspace) {
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if ((event.ctrlKey || event.metaKey) && event.key === "k" && !event.altKey) {
      event.preventDefault();
      const open = document.querySelector("dialog");
      if (!open) {
        openPalette(workspace);
      } else if (open.classList.contains("palette")) {
        open.close();
      }
    }
  }
  addEventListener("keydown", onKey, { signal: workspace.api.lifetime });
}

/** @param {Workspace} workspace */
function openPalette(workspace) {
  const input = el("input", {
    role: "combobox",
    autocomplete: "off",
    placeholder: "Go to, do or search for anything",
    "aria-label": "Command",
    "aria-expanded": "true",
    oninput: () => draw(false),
  });
  const choices = new Choices(input, "Commands");
  const dialog = el(
    "dialog",
    { class: "palette", "aria-label": "Command palette" },
    input,
    choices.element,
  );
  /** @param {Thread} thread */
  const toThread = (thread) => {
    return destination("thread", titleOf(workspace, thread), paths.thread(thread.id));
  };
  const { joined, marks } = workspace;
  const latestFirst = joined.all().sort((a, b) => marks.of(b.id).lastSeq - marks.of(a.id).lastSeq);
  let threads = latestFirst.map(toThread);
  /** @type {Command[]} */
  let documents = [];

  /** @param {boolean} keepPlace */
  function draw(keepPlace) {
    const query = input.value.trim();
    const all = commands(workspace);
    const offered = query
      ? [...matching([...threads, ...all, ...documents], query), searchFor(query)]
      : [...threads.slice(0, RECENT_THREADS), ...all];
    choices.offer(offered.map(choice), { keepPlace });
  }

  /** @param {Command} command */
  function choice({ icon: name, label, hint, run }) {
    return {
      label: [icon(name), words(label, "clipped"), hint && el("span", { class: "hint" }, hint)],
      choose() {
        dialog.close();
        run();
      },
    };
  }

  async function loadThreads() {
    const listed = await workspace.api.list("/threads");
    const others = listed.filter(
      ({ id, runId }) => !runId && !latestFirst.some((it) => it.id === id),
    );
    threads = [...latestFirst, ...others.reverse()].map(toThread);
    draw(true);
  }

  async function loadDocuments() {
    const listed = await workspace.api.list("/artifacts");
    documents = listed.map(({ id, name }) => destination("document", name, paths.document(id)));
    draw(true);
  }

  input.addEventListener("keydown", (event) => choices.takeKey(event));
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  showModal(dialog);
  draw(false);
  loadThreads().catch(ignoreProblem);
  loadDocuments().catch(ignoreProblem);
}

/**
 * @param {"thread" | "document"} kind
 * @param {string} label
 * @param {string} path
 * @returns {Command}
 */
function destination(kind, label, path) {
  return { icon: kind, label, hint: kind, run: () => navigate(path) };
}

/**
 * @param {string} query
 * @returns {Command}
 */
function searchFor(query) {
  const run = () => navigate(paths.search(query));
  return { icon: "search", label: `Search for “${query}”`, run };
}

/**
 * The commands that hold every word, those that hold the first one earliest first.
 * @param {Command[]} all
 * @param {string} query
 */
function matching(all, query) {
  const parts = query.toLowerCase().split(/\s+/);
  const place = (/** @type {Command} */ { label }) => label.toLowerCase().indexOf(parts[0] ?? "");
  return all
    .filter(({ label }) => parts.every((part) => label.toLowerCase().includes(part)))
    .sort((a, b) => place(a) - place(b))
    .slice(0, MOST - 1);
}
