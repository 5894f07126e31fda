/** @import { Secret } from "byline-api" */
/** @import { Form } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { holds } from "../../members/roles.js";
import { localMoment } from "../../page/time.js";
import { listing, removal } from "../kit/listing.js";

/** @type {import("../sections.js").Section} */
export const secrets = {
  path: "secrets",
  title: "Secrets",
  needs: "member",
  about: "A value can be set and replaced, but never read. Your own come before shared ones.",
  draw: (view) => Promise.all([secretListing(view, false), secretListing(view, true)]),
};

/**
 * @param {View} view
 * @param {boolean} shared
 */
function secretListing(view, shared) {
  const { api, role } = view;
  const manages = !shared || holds(role.value, "admin");
  const sort = shared ? "shared" : "personal";

  /** @type {(name?: string) => Form} */
  const form = (name) => ({
    action: "Save",
    fields: [
      !name && { name: "name", label: "Name", example: "API_TOKEN" },
      { name: "value", label: "Value", type: "code", hint: "It is never shown again." },
    ],
    submit: (values) => api.post("/secrets", { name, ...values, shared }),
  });

  return listing(view, {
    title: shared ? "Shared with the workspace" : "Personal",
    load: async () => (await api.list("/secrets")).filter((secret) => secret.shared === shared),
    empty: `No ${sort} secrets. ${manages ? "Add" : "Ask an admin for"} any token that an agent needs.`,
    actions: [manages && [`Add ${sort} secret`, form]],
    row: (/** @type {Secret} */ { id, name, updatedAt }) => ({
      name,
      facts: [`Set ${localMoment(updatedAt)}`],
      actions: [
        manages && ["Replace", () => form(name)],
        manages && removal(view, "Remove", `/secrets/${id}`, "Its value is erased for good."),
      ],
    }),
  });
}
