// Single sign-on leaves the page for the provider's, and comes back with `?sso=OUTCOME`.

/** @import { Api } from "../api/client.js" */
import { tabMemory } from "../page/memory.js";
import { navigate, paths } from "../page/router.js";
import { announceSessionChange } from "./tabs.js";

const RETURN = "sso";
const FAILED = "Single sign-on did not work. Try again, or tell whoever runs this server.";

/** Anyone can write an address, so only these sentences are ever shown for one. */
const OUTCOMES = new Map(
  Object.entries({
    linked: "Your identity is linked.",
    not_linked:
      "That identity is linked to nobody here. " +
      "Sign in with your password, and link it under Settings, My account.",
    identity_taken: "That identity is already linked to another person, who must unlink it first.",
    declined: "The provider did not sign you in.",
    expired: "That attempt took too long, or began in another browser. Try again.",
    unauthenticated: "You were signed out before the identity was linked. Sign in and try again.",
    provider_failed: "The sign-on provider failed. The server's log has the cause.",
  }),
);

/**
 * What the operator calls the provider, or null if there is none.
 * @param {Api} api
 * @returns {Promise<string | null>}
 */
export async function providerName(api) {
  return (await api.get("/sso")).name ?? null;
}

/**
 * @param {Api} api
 * @param {"sign-in" | "link"} purpose
 */
export async function goToProvider(api, purpose) {
  const { url } = await api.postWithoutRetry(`/sso/${purpose}`, {});
  tabMemory.remember(RETURN, location.pathname + location.search);
  location.assign(url);
}

/** @type {{text: string, isGood: boolean} | undefined} */
let outcome;

/** Notes how an attempt ended, and goes back to the page that it began at. */
export function returnFromProvider() {
  const code = new URLSearchParams(location.search).get("sso");
  const began = tabMemory.recall(RETURN, "");
  tabMemory.forget(RETURN);
  const isHome = location.pathname === paths.home;
  if (code !== null) {
    outcome = { text: OUTCOMES.get(code) ?? FAILED, isGood: code === "linked" };
  } else if (began && isHome) {
    announceSessionChange();
  }
  if (code !== null || (began && isHome)) {
    navigate(began || location.pathname, { replace: true });
  }
}

/** Gives the outcome to the first page that asks. */
export function takeOutcome() {
  const taken = outcome;
  outcome = undefined;
  return taken;
}
