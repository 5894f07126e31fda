/** @import { View } from "../kit/listing.js" */
import { button } from "../../page/controls.js";
import { attempt } from "../../page/dialog.js";
import { el } from "../../page/dom.js";
import { goToProvider, providerName, takeOutcome } from "../../session/sso.js";
import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";

const UNLINKING = "You will sign in with your password, until you link an identity again.";

/**
 * The signed-in person's single sign-on identity, if the operator has set a provider.
 * @param {View} view
 */
export async function identityPanel(view) {
  const { api } = view;
  const name = await providerName(api);
  if (name === null) {
    return null;
  }
  const outcome = takeOutcome();
  const tone = outcome?.isGood ? "good" : "bad";
  const verdict = el("p", { class: "verdict", role: "status", "data-tone": tone }, outcome?.text);
  const link = () => attempt("Linking did not begin", () => goToProvider(api, "link"));

  return listing(view, {
    title: "Single sign-on",
    load: async () => [await api.get("/sso/link")],
    empty: "",
    row({ linked }) {
      // A link in an address is only a claim, so the message waits on the server's own answer.
      verdict.hidden = Boolean(outcome?.isGood) && !linked;
      return {
        name,
        badges: [linked ? tag("linked", "good") : tag("not linked")],
        facts: [
          linked ? "You can sign in with it." : "Link your identity there to sign in with it.",
        ],
        body: verdict,
        actions: [
          linked
            ? removal(view, "Unlink", "/sso/link", UNLINKING)
            : button("button small primary", link, "Link"),
        ],
      };
    },
  });
}
