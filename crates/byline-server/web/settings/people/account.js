import { Problem } from "../../api/problem.js";
import { avatar } from "../../members/avatar.js";
import { button } from "../../page/controls.js";
import { el } from "../../page/dom.js";
import { signOut } from "../../session/sign-out.js";
import { formOf } from "../kit/forms.js";
import { panel, rowList } from "../kit/listing.js";
import { tag } from "../kit/parts.js";
import { identityPanel } from "./identity.js";
import { profilePanel } from "./profile.js";

const MAY_HAVE_CHANGED =
  "Byline did not answer, so your password may have changed. Try again: if the current one is " +
  "refused, the new one is in force.";

/** @type {import("../sections.js").Section} */
export const account = {
  path: "account",
  title: "My account",
  needs: "viewer",
  about: "Your name goes on all that you write, and nobody else can write under it.",
  async draw(view) {
    const { api, me, role } = view;
    const leave = button("button", () => signOut(view, () => location.reload()), "Sign out");
    const row = {
      lead: avatar(me),
      name: me.name,
      badges: [tag(`${role.value}`)],
      actions: [leave],
    };
    const outcome = el("p", { class: "verdict", role: "status", "data-tone": "good" });
    const change = formOf({
      action: "Change password",
      fields: [
        { name: "current", label: "Current password", type: "password" },
        {
          name: "password",
          label: "New password",
          type: "password",
          hint: "At least 8 characters.",
        },
      ],
      async submit(values) {
        outcome.textContent = "";
        await api.postWithoutRetry("/me/password", values).catch((error) => {
          throw error instanceof Problem && error.isInDoubt ? new Error(MAY_HAVE_CHANGED) : error;
        });
        change.reset();
        outcome.textContent = "Your password is changed, and your other browsers are signed out.";
      },
    });
    change.querySelector("input")?.setAttribute("autocomplete", "current-password");
    return [
      panel("Signed in as", [], rowList([row], "")),
      profilePanel(view),
      await identityPanel(view),
      panel("Password", [], el("div", { class: "card padded" }, change, outcome)),
    ];
  },
};
