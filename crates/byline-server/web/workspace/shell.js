/** @import { Api } from "../api/client.js" */
/** @import { Workspace } from "./workspace.js" */
import { Problem, explain } from "../api/problem.js";
import { notifyOfArrivals } from "../inbox/notify.js";
import { keepPush } from "../inbox/push.js";
import { button } from "../page/controls.js";
import { closeDialogs } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { place, setTitle } from "../page/router.js";
import { listenForPalette } from "../search/palette.js";
import { KEPT_OUT, door, isKeptOut } from "../session/door.js";
import { unsentList } from "../threads/unsent.js";
import { lockoutNotice } from "./lockout.js";
import { pageAt } from "./routes.js";
import { sidebar } from "./sidebar.js";
import { failurePage, loadingPage } from "./stand-ins.js";
import { openWorkspace } from "./workspace.js";

/**
 * Shows the sidebar and, beside it, the page that the address names.
 * @param {Api} api
 * @param {() => void} restart
 * @param {() => void} showSignIn
 */
export async function showWorkspace(api, restart, showSignIn) {
  fill(document.body, el("main", { class: "empty waiting" }, "Connecting to Byline…"));
  /** @type {Workspace} */
  let workspace;
  try {
    workspace = await openWorkspace(api, restart);
  } catch (error) {
    fill(document.body, closedDoor(error, restart, showSignIn));
    return;
  }

  const main = el("main", { tabindex: "-1" });
  const skip = button("button skip", () => main.focus(), "Skip to the page");
  const shell = el("div", { class: "shell" }, skip, sidebar(workspace, restart), main);
  fill(document.body, connectionNotice(workspace), lockoutNotice(workspace), shell);

  listenForPalette(workspace);
  notifyOfArrivals(workspace);
  void keepPush(workspace);

  let visit = new AbortController();
  /** @param {string} path */
  function show(path) {
    visit.abort();
    visit = new AbortController();
    closeDialogs();
    shell.classList.toggle("at-home", path === "");
    void showPage(workspace, path, main, visit.signal, () => show(path));
  }
  place.watch(show, api.lifetime);
  api.lifetime.addEventListener("abort", () => visit.abort());
}

/**
 * @param {unknown} error
 * @param {() => void} restart
 * @param {() => void} showSignIn
 */
function closedDoor(error, restart, showSignIn) {
  const title = "This workspace did not open";
  const retry = button("button", restart, "Try again");
  if (!isKeptOut(error)) {
    return door(title, explain(error), retry);
  }
  // The owner who can let them in may have only this browser.
  const other = button("button", showSignIn, "Sign in as someone else");
  return door(title, KEPT_OUT, el("div", { class: "form" }, retry, other));
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 * @param {HTMLElement} main
 * @param {AbortSignal} lifetime
 * @param {() => void} showAgain
 */
async function showPage(workspace, path, main, lifetime, showAgain) {
  fill(main, loadingPage(workspace, lifetime));
  let isOpen = true;
  followOpenness(workspace, path, lifetime, (mayOpen) => mayOpen === isOpen || showAgain());
  const page = await pageAt(workspace, path, lifetime).catch((error) => {
    isOpen = !isRefusal(error);
    const failure = failurePage(error);
    // What was on its way to a thread that is now closed can still be copied from here.
    failure.element.append(unsentList(workspace, lifetime));
    return failure;
  });
  if (lifetime.aborted) {
    return;
  }
  fill(main, page.element);
  const { inbox } = workspace;
  const drawTitle = () => setTitle(page.title.value, inbox.items.value.length, inbox.hasMore.value);
  inbox.onChange(drawTitle, lifetime);
  page.title.watch(drawTitle, lifetime);
  // On a phone, a focused text box would cover half of the page with the keyboard.
  const typing = matchMedia("(pointer: fine)").matches ? "textarea, [data-start]" : "[data-start]";
  /** @type {HTMLElement} */ (main.querySelector(typing) ?? main).focus({ preventScroll: true });
  page.onShown?.();
}

/** @param {unknown} error */
function isRefusal(error) {
  return error instanceof Problem && [403, 404].includes(error.status);
}

/**
 * Tells whether the thing that a page shows is open to its reader, whenever that may have changed.
 * @param {Workspace} workspace
 * @param {string} path
 * @param {AbortSignal} lifetime
 * @param {(mayOpen: boolean) => void} tell
 */
function followOpenness({ api, stream }, path, lifetime, tell) {
  const [thing] = /^\/(threads|documents|proposals)\/[a-z]{3}_\w+/.exec(path) ?? [];
  // A document itself may be megabytes.
  const light = `${thing}`.replace(/^\/documents(.+)/, "/artifacts$1/revisions?limit=1");
  async function check() {
    const error = await api.get(light).catch((it) => it);
    return lifetime.aborted || tell(!isRefusal(error));
  }
  if (thing) {
    stream.access.listen(check, lifetime);
    stream.resumed.listen(check, lifetime);
  }
}

/** @param {Workspace} workspace */
function connectionNotice({ api, stream }) {
  const notice = el("div", { class: "connection", role: "status" });
  stream.connected.watch((connected) => {
    fill(notice, !connected && el("p", {}, "Reconnecting… Nothing will be missed."));
  }, api.lifetime);
  return notice;
}
