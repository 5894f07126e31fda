import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";

/** @type {import("../sections.js").Section} */
export const destinations = {
  path: "destinations",
  title: "Destinations",
  needs: "admin",
  about: "A rule's http step posts to a destination by name, so its text never picks the address.",
  async draw(view) {
    const optional = { optional: true, half: true };
    /** @type {(name?: string) => import("../kit/forms.js").Form} */
    const form = (name) => ({
      action: "Save",
      fields: [
        !name && { name: "name", label: "Name", example: "pager" },
        { name: "url", label: "Address", type: "url", hint: "Only its host is shown again." },
        { ...optional, name: "secret", label: "Secret", type: "password" },
        { ...optional, name: "header", label: "Header", hint: "Empty sends a bearer token." },
      ],
      submit: (values) => view.api.post("/destinations", { name, ...values }),
    });
    const list = await listing(view, {
      title: "All destinations",
      load: () => view.api.list("/destinations"),
      empty: "No destinations. Add one, and name it in a rule's allowlist.",
      actions: [["Add destination", form]],
      row: (item) => ({
        name: item.name,
        badges: [!item.hasSecret && tag("no secret")],
        facts: [item.origin],
        actions: [
          ["Replace", () => form(item.name)],
          removal(
            view,
            "Remove",
            `/destinations/${encodeURIComponent(item.name)}`,
            "Steps that post to it will fail.",
          ),
        ],
      }),
    });
    return [list];
  },
};
