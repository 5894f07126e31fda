/** @import { Api } from "../api/client.js" */
import { Problem } from "../api/problem.js";
import { el } from "../page/dom.js";
import { field, form } from "../page/form.js";
import { navigate, paths, slug } from "../page/router.js";
import { hasPage } from "../workspace/routes.js";
import { door, nameInput, passwordInput } from "./door.js";
import { announceSessionChange } from "./tabs.js";

/** @param {Api} api */
export function joinPage(api) {
  // A second link opened over this one differs only in its fragment, and so loads nothing.
  addEventListener("hashchange", () => location.reload(), { signal: api.lifetime });

  const code = location.hash.slice(1);
  const signIn = el(
    "p",
    { class: "hint" },
    "Already a member? ",
    el("a", { href: paths.home }, "Sign in"),
  );
  if (!code) {
    const advice = "It has no invite code. Open the whole link, or ask an admin for a new one.";
    return door("This link is incomplete", advice, signIn);
  }

  const name = nameInput();
  const password = passwordInput("new-password");

  let mayHaveJoined = false;

  async function join() {
    const credentials = { name: name.value, password: password.value };
    try {
      await api.postWithoutRetry("/join", { code, ...credentials });
    } catch (error) {
      mayHaveJoined ||= error instanceof Problem && error.isInDoubt;
      if (!mayHaveJoined) {
        throw error;
      }
      // A join whose answer is lost uses the invite up and leaves no cookie, but the password works.
      await api.postWithoutRetry("/session", credentials).catch(() => Promise.reject(error));
    }
    announceSessionChange();
    // Replacing takes the code out of the address bar and out of the back button's reach.
    navigate(await firstPage(api), { replace: true });
  }

  return door(
    `Join ${slug}`,
    "Your name goes on all that you write here, and nobody else can write under it.",
    form(
      "Join",
      join,
      field("Name", name, "One word, such as ada or ada.lovelace."),
      field("Password", password, "At least 8 characters."),
    ),
    signIn,
  );
}

/**
 * The owner of an empty workspace starts at the guide.
 * @param {Api} api
 */
async function firstPage(api) {
  const [me, threads] = await Promise.all([api.get("/me"), api.get("/threads", { limit: "1" })]);
  const isNew = me.role === "owner" && threads.items.length === 0;
  return isNew && hasPage("/guide") ? paths.guide : paths.home;
}
