/** @import { Explanation } from "byline-api" */
/** @import { ShownMember } from "../../members/avatar.js" */
import { avatar } from "../../members/avatar.js";
import { memberOf } from "../../members/credit.js";
import { holds } from "../../members/roles.js";
import { el, fill } from "../../page/dom.js";
import { among, formOf } from "../kit/forms.js";
import { panel, rowList } from "../kit/listing.js";
import { present, tag } from "../kit/parts.js";
import { ACTIONS } from "./actions.js";
import { things } from "./things.js";

/** @param {ShownMember & Explanation} answer */
function row(answer) {
  const { name, allowed, reasons, grant } = answer;
  return {
    lead: avatar(answer),
    name,
    badges: [
      allowed ? tag("allowed", "good") : tag("refused", "bad"),
      grant && tag(`granted ${grant.level}`),
    ],
    facts: reasons.map(({ policy, text }) => `${policy}: ${text}`),
  };
}

/** @type {import("../sections.js").Section} */
export const explain = {
  path: "explain",
  title: "Who may",
  needs: "viewer",
  about: "Ask who may do something, and why. The answer comes from the check that requests pass.",
  async draw(view) {
    const { api, me, role } = view;
    const people = holds(role.value, "admin") ? among(present(view), "Everyone") : among([me]);
    const visible = await things(view);
    const places = among(visible, "Anything that is not private");
    const threads = visible.filter(({ id }) => id.startsWith("thr_"));
    const answer = el("div", { "aria-live": "polite" });
    const question = formOf({
      action: "Explain",
      fields: [
        { name: "principalId", label: "Who", choices: people, optional: true, half: true },
        { name: "action", label: "Action", choices: ACTIONS, value: "post_message", half: true },
        { name: "resourceId", label: "On", choices: places, optional: true },
        {
          name: "askedIn",
          label: "Through a bot that is asked in",
          choices: among(threads, "No thread: they do it themselves"),
          optional: true,
          when: ({ principalId }) => principalId,
        },
      ],
      async submit({ askedIn, ...values }) {
        const ask = () =>
          askedIn
            ? api.postWithoutRetry(`/threads/${askedIn}/explain`, values)
            : api.postWithoutRetry("/access/explain", values);
        const { principalId, action, resourceId = null } = values;
        fill(answer);
        const answers = principalId
          ? [{ ...memberOf(view, principalId), ...(await ask()) }]
          : await api.list("/access/who", { action, resourceId });
        const nobody = "Nobody may. Choose one member to see what refuses them.";
        fill(answer, panel("Answer", [], rowList(answers.map(row), nobody)));
      },
    });
    return [el("div", { class: "card padded" }, question), answer];
  },
};
