/** @import { Explanation } from "byline-api" */
/** @import { ShownMember } from "../../members/avatar.js" */
/** @import { Values } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { Problem } from "../../api/problem.js";
import { avatar } from "../../members/avatar.js";
import { memberOf } from "../../members/credit.js";
import { holds } from "../../members/roles.js";
import { el, fill } from "../../page/dom.js";
import { among, formOf } from "../kit/forms.js";
import { panel, rowList } from "../kit/listing.js";
import { present, tag } from "../kit/parts.js";
import { ACTIONS, SORTS, neededFor } from "./actions.js";
import { targetChoices, targets } from "./targets.js";

/** @type {import("../sections.js").Section} */
export const explain = {
  path: "explain",
  title: "Who may",
  needs: "viewer",
  about: "Ask who may do something, and why. The answer comes from the check that requests pass.",
  async draw(view) {
    const { me, role } = view;
    const people = holds(role.value, "admin") ? among(present(view), "Everyone") : among([me]);
    const known = await targets(view);
    const answer = el("div", { "aria-live": "polite" });
    let asked = {};

    /** An answer must not stand under another question than its own. */
    function reset() {
      fill(answer);
      return (asked = {});
    }

    const question = formOf({
      action: "Explain",
      fields: [
        { name: "principalId", label: "Who", choices: people, optional: true, half: true },
        { name: "action", label: "Action", choices: ACTIONS, value: "post_message", half: true },
        {
          name: "resourceId",
          label: "On",
          choices: [],
          choicesFor: ({ action }) => targetChoices(known, action),
          optional: true,
          when: ({ action }) => SORTS.get(action)?.length,
        },
        {
          name: "askedIn",
          label: "Through a bot that is asked in",
          choices: [["", "No thread: they do it themselves"], ...known.thread],
          optional: true,
          when: ({ principalId }) => principalId,
        },
      ],
      onChange: reset,
      async submit(values) {
        const mine = reset();
        const list = await answerList(view, values);
        if (mine === asked) {
          fill(answer, panel("Answer", [], list));
        }
      },
    });
    return [el("div", { class: "card padded" }, question), answer];
  },
};

/**
 * @param {View} view
 * @param {Values} values
 */
async function answerList(view, values) {
  try {
    const answers = await ask(view, values);
    return rowList(answers.map(row), "Nobody may. Choose one member to see what refuses them.");
  } catch (error) {
    if (error instanceof Problem && error.code === "needs_resource") {
      const needed = neededFor(values.action) ?? "the thing that it is done to";
      return rowList([], `Byline cannot tell without ${needed}. Choose one under “On”.`);
    }
    throw error;
  }
}

/**
 * @param {View} view
 * @param {Values} values
 */
async function ask(view, { askedIn, ...question }) {
  const { api } = view;
  const { principalId, action, resourceId = null } = question;
  if (!principalId) {
    return api.list("/access/who", { action, resourceId });
  }
  const explanation = await (askedIn
    ? api.postWithoutRetry(`/threads/${askedIn}/explain`, question)
    : api.postWithoutRetry("/access/explain", question));
  return [{ ...memberOf(view, principalId), ...explanation }];
}

/** @param {ShownMember & Explanation} answer */
function row(answer) {
  const { name, allowed, reasons, grant, exceptions = [] } = answer;
  const lines = exceptions.map((exception) => {
    return el("p", {}, `Not ${exception.case}: ${exception.text} (${exception.policy})`);
  });
  return {
    lead: avatar(answer),
    name,
    badges: [
      allowed ? tag("allowed", "good") : tag("refused", "bad"),
      lines[0] && tag("with exceptions", "bad"),
      grant && tag(`granted ${grant.level}`),
    ],
    facts: reasons.map(({ policy, text }) => `${policy}: ${text}`),
    body: lines[0] && el("div", { class: "verdict warning" }, ...lines),
  };
}
