// Chooses between the three things that a tab can show: joining, signing in and the workspace.

import { Api } from "./api/client.js";
import { el } from "./page/dom.js";
import { paths, place, startRouter } from "./page/router.js";
import { joinPage } from "./session/join.js";
import { signInPage } from "./session/sign-in.js";
import { returnFromProvider } from "./session/sso.js";
import { announceSessionChange, onSessionChange } from "./session/tabs.js";
import { showWorkspace } from "./workspace/shell.js";

let shown = new AbortController();

/** Ends all that the present screen is doing, and gives the next one its lifetime. */
function nextScreen() {
  shown.abort();
  shown = new AbortController();
  return shown.signal;
}

function sessionChanged() {
  announceSessionChange();
  start();
}

/** The address stays as it is, so signing in leads back to the same place. */
function showSignIn() {
  const api = new Api(nextScreen());
  document.body.replaceChildren(signInPage(api, sessionChanged));
  document.querySelector("input")?.focus();
}

function start() {
  const lifetime = nextScreen();
  if (isJoining()) {
    document.body.replaceChildren(joinPage(new Api(lifetime)));
    document.querySelector("input")?.focus();
  } else {
    void showWorkspace(new Api(lifetime, showSignIn), start, showSignIn);
  }
}

function isJoining() {
  return place.value === "/join";
}

document.head.append(el("link", { rel: "manifest", href: `${paths.home}/app.webmanifest` }));
returnFromProvider();
let wasJoining = isJoining();
startRouter();
place.onChange(() => {
  const crossesOver = wasJoining || isJoining();
  wasJoining = isJoining();
  if (crossesOver) {
    start();
  }
});
onSessionChange(start);
start();
