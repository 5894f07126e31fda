/** @import { Budget } from "byline-api" */
/** @import { Form } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { emptied } from "../kit/changes.js";
import { among } from "../kit/forms.js";
import { listing, removal } from "../kit/listing.js";
import { nameOf, present, tag } from "../kit/parts.js";
import { meter } from "./charts.js";
import { costOfCap } from "./cost.js";

/** Using a model writes no entry that every reader of a budget is sent. */
const POLL = 3000;

/**
 * @param {View} view
 * @param {(budgets: Budget[]) => void} onLoad Called again every few seconds.
 */
export function budgetListing(view, onLoad) {
  const manages = view.role.value === "owner";
  return listing(view, {
    title: "Budgets",
    every: POLL,
    async load() {
      const budgets = await view.api.list("/budgets");
      onLoad(budgets);
      return budgets;
    },
    empty: `No budgets. ${manages ? "Set one" : "Ask an owner"} to cap a day's or a month's use.`,
    actions: [manages && ["Set budget", () => budgetForm(view)]],
    row(budget) {
      const { id, principalId, period, tokens = null, cost = null, usedTokens, usedCost } = budget;
      const shares = { token: shareOf(usedTokens, tokens), cost: shareOf(usedCost, cost) };
      const share = Math.max(shares.token, shares.cost);
      const spent = Object.entries(shares).flatMap(([cap, share]) =>
        share >= 1 ? `the ${cap} cap` : [],
      );
      return {
        name: `${principalId ? nameOf(view, principalId) : "Whole workspace"}, each ${period}`,
        badges: [share >= 1 ? tag("used up", "bad") : tag(percent(share))],
        facts: [
          tokens !== null && `${usedTokens.toLocaleString()} of ${tokens.toLocaleString()} tokens`,
          cost !== null && `Cost ${costOfCap(usedCost, cost)}`,
          spent[0] &&
            `Calls are refused until the ${period} ends (UTC), or an owner raises ${spent.join(" and ")}`,
        ],
        body: meter({ [share >= 1 ? "over" : "metered"]: share }, 1),
        actions: [
          manages && ["Edit", () => budgetForm(view, budget)],
          manages && removal(view, "Remove", `/budgets/${id}`, "This cap stops applying at once."),
        ],
      };
    },
  });
}

/** @param {number} share */
function percent(share) {
  return share > 0 && share < 0.01 ? "under 1%" : `${Math.floor(100 * share)}%`;
}

/**
 * @param {number} used
 * @param {number | null} cap
 */
function shareOf(used, cap) {
  if (cap === null) {
    return 0;
  }
  return used >= cap ? 1 : used / cap;
}

/**
 * @param {View} view
 * @param {Budget} [budget] The one to edit.
 * @returns {Form}
 */
function budgetForm(view, budget) {
  const loose = { optional: true, half: true };
  const choices = among(present(view), "Whole workspace");
  const { api } = view;
  const empty = budget ? "Emptying a cap lifts it." : "A cap that you leave empty stays as it is.";
  return {
    action: "Save",
    about: `Model calls are refused once either cap is reached. Estimates count too. ${empty}`,
    values: budget,
    reread: budget && (async () => (await api.list("/budgets")).find(({ id }) => id === budget.id)),
    fields: [
      !budget && { ...loose, name: "principalId", label: "For", choices },
      !budget && {
        name: "period",
        label: "Each",
        half: true,
        choices: [
          ["month", "Month (UTC)"],
          ["day", "Day (UTC)"],
        ],
      },
      { ...loose, name: "tokens", label: "Tokens", type: "integer" },
      { ...loose, name: "cost", label: "Cost", type: "decimal", hint: "By the models' prices." },
    ],
    submit(values, changed, latest) {
      if (!budget) {
        return api.post("/budgets", values);
      }
      const clear = emptied(changed, "tokens", "cost");
      const after = { ...latest, ...changed };
      if ((after.tokens ?? after.cost ?? null) === null) {
        throw new Error("a budget needs one cap; to lift both, remove the budget");
      }
      return api.patch(`/budgets/${budget.id}`, { ...changed, clear });
    },
  };
}
