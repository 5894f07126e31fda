/** @import { Api } from "../api/client.js" */
import { ignoreProblem } from "../api/problem.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { field, form } from "../page/form.js";
import { slug } from "../page/router.js";
import { KEPT_OUT, door, isKeptOut, nameInput, passwordInput } from "./door.js";
import { goToProvider, providerName, takeOutcome } from "./sso.js";

/**
 * @param {Api} api
 * @param {() => void} onSignedIn
 */
export function signInPage(api, onSignedIn) {
  const name = nameInput();
  const password = passwordInput("current-password");
  const outcome = takeOutcome();

  async function signIn() {
    const credentials = { name: name.value, password: password.value };
    await api.postWithoutRetry("/session", credentials).catch((error) => {
      throw isKeptOut(error) ? new Error(KEPT_OUT) : error;
    });
    onSignedIn();
  }

  return door(
    `Sign in to ${slug}`,
    "Welcome back to Byline.",
    outcome &&
      !outcome.isGood &&
      el("p", { class: "problem outcome", role: "alert" }, outcome.text),
    form("Sign in", signIn, field("Name", name), field("Password", password)),
    providerChoice(api),
    el(
      "p",
      { class: "hint" },
      "New here? Ask an admin for an invite link. " +
        "If you have just started this server, open the link that it printed.",
    ),
  );
}

/** @param {Api} api */
function providerChoice(api) {
  const element = el("div", { class: "provider" });
  const go = () => attempt("Signing in did not begin", () => goToProvider(api, "sign-in"));
  providerName(api).then((name) => {
    if (name !== null) {
      const label = el("span", { class: "clipped" }, "Continue with ", words(name));
      fill(element, el("p", { class: "day" }, "or"), button("button", go, label));
    }
  }, ignoreProblem);
  return element;
}
