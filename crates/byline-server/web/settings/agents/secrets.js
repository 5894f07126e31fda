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

  const load = async () => (await api.list("/secrets")).filter((s) => s.shared === shared);
  const hint = "It is never shown again.";

  /** @type {(secret?: Secret) => Form} */
  const form = (secret) => ({
    action: "Save",
    values: secret,
    reread: secret && (async () => (await load()).find(({ id }) => id === secret.id)),
    fields: [
      !secret && { name: "name", label: "Name", example: "API_TOKEN" },
      { name: "value", label: "Value", type: "code", hint, trackedBy: "updatedAt" },
    ],
    submit({ name = secret?.name, value }) {
      return api.post("/secrets", { name, value, shared, onlyNew: !secret });
    },
  });

  return listing(view, {
    title: shared ? "Shared with the workspace" : "Personal",
    load,
    empty: `No ${sort} secrets. ${manages ? "Add" : "Ask an admin for"} any token that an agent needs.`,
    actions: [manages && [`Add ${sort} secret`, form]],
    row: (/** @type {Secret} */ secret) => ({
      name: secret.name,
      facts: [`Set ${localMoment(secret.updatedAt)}`],
      actions: [
        manages && ["Replace", () => form(secret)],
        manages &&
          removal(view, "Remove", `/secrets/${secret.id}`, "Its value is erased for good."),
      ],
    }),
  });
}
