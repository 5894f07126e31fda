/** @import { Kind } from "byline-api" */
/** @import { Api } from "../../api/client.js" */
/** @import { Form } from "../kit/forms.js" */
import { parseTypedJson } from "../../api/json.js";
import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";

/** @type {import("../sections.js").Section} */
export const kinds = {
  path: "kinds",
  title: "Kinds",
  needs: "admin",
  about: "Each document has a kind. Define one to hold JSON data to a schema.",
  draw: async (view) => [
    await listing(view, {
      title: "All kinds",
      load: async () => (await view.api.get("/kinds")).items,
      empty: "",
      actions: [["New kind", () => kindForm(view.api)]],
      row: (/** @type {Kind} */ kind) => ({
        name: kind.name,
        badges: [tag(kind.format), kind.builtIn && tag("built in")],
        facts: [kind.proposalsOnly && "Bots and rules only propose"],
        actions: [
          ["Edit", () => kindForm(view.api, kind)],
          !kind.builtIn &&
            removal(view, "Remove", `/kinds/${kind.name}`, "Only an unused kind can be removed."),
        ],
      }),
    }),
  ],
};

/**
 * @param {Api} api
 * @param {Kind} [kind] The one to edit.
 * @returns {Form}
 */
function kindForm(api, kind) {
  async function reread() {
    const latest = (await api.get("/kinds")).items.find(({ name }) => name === kind?.name);
    return latest && valuesOf(latest);
  }

  return {
    action: kind ? "Save" : "Create kind",
    values: valuesOf(kind),
    reread: kind && reread,
    fields: [
      !kind && { name: "name", label: "Name", example: "incident" },
      !kind?.builtIn && { name: "schema", label: "JSON Schema", type: "code" },
      { name: "proposalsOnly", label: "Bots and rules only propose", type: "checkbox" },
    ],
    submit(all, changed) {
      const values = kind ? changed : all;
      const schema = values.schema && parseTypedJson(values.schema, "the schema");
      const body = { ...values, schema };
      return kind ? api.patch(`/kinds/${kind.name}`, body) : api.post("/kinds", body);
    },
  };
}

/** @param {Kind} [kind] */
function valuesOf(kind) {
  return { ...kind, schema: JSON.stringify(kind?.schema ?? { type: "object" }, null, 2) };
}
