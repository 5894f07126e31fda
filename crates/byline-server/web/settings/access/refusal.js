// A refusal as it was recorded. Asking again could give another answer: rights change, and a
// question does not come with the request's credential.

/** @import { AuditItem } from "byline-api" */
import { explain } from "../../api/problem.js";
import { button } from "../../page/controls.js";
import { openDialog } from "../../page/dialog.js";
import { el } from "../../page/dom.js";
import { localMoment } from "../../page/time.js";
import { pairs } from "../kit/parts.js";
import { actionLabel } from "./actions.js";

/** @type {Record<string, string>} */
const CREDENTIALS = {
  session: "A signed-in browser",
  key: "A key",
  run: "A run's token",
  handover: "A run's handover token",
  runtime: "None: Byline ran this for them",
};

/**
 * Byline reports these under its own name, since nobody knows who typed the password.
 * @param {AuditItem} item
 */
export function isWrongPassword({ policy }) {
  return policy === "wrong_password";
}

/**
 * @param {AuditItem} item
 * @param {{who: string, target: string}} names
 */
export function explainButton(item, { who, target }) {
  const { action, via, policy, reason, count, ts, lastAt } = item;
  const repeats = count > 1 ? `, and ${count} times in all by ${localMoment(lastAt)}` : "";

  function open() {
    const decision = pairs({
      Why: reason ? explain(reason) : "Only the policy was recorded.",
      Policy: policy,
      Who: who,
      With: isWrongPassword(item) ? "A password" : (CREDENTIALS[via.kind] ?? via.kind),
      "Its ID": via.kind !== "runtime" && via.id,
      Action: actionLabel(action),
      On: target,
      When: localMoment(ts) + repeats,
    });
    const lead = el("p", { class: "about" }, "This is the decision as it was made then.");
    openDialog("Why this was refused", lead, decision).classList.add("setting");
  }

  const element = button("button small", open, "Explain");
  element.ariaLabel = `Explain: ${actionLabel(action)}`;
  return element;
}
