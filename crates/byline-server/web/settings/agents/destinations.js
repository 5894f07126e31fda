/** @import { Destination } from "byline-api" */
/** @import { Api } from "../../api/client.js" */
/** @import { Form } from "../kit/forms.js" */
import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";
import { secretToSend } from "../kit/saved-secret.js";

/** @type {import("../sections.js").Section} */
export const destinations = {
  path: "destinations",
  title: "Destinations",
  needs: "admin",
  about: "A rule's http step posts to a destination by name, so its text never picks the address.",
  async draw(view) {
    const list = await listing(view, {
      title: "All destinations",
      load: () => view.api.list("/destinations"),
      empty: "No destinations. Add one, and name it in a rule's allowlist.",
      actions: [["Add destination", () => destinationForm(view.api)]],
      row: (item) => ({
        name: item.name,
        badges: [!item.hasSecret && tag("no secret")],
        facts: [item.origin],
        actions: [
          ["Replace", () => destinationForm(view.api, item)],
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

/**
 * @param {Api} api
 * @param {Destination} [saved] The one to replace.
 * @returns {Form}
 */
function destinationForm(api, saved) {
  const hasSecret = saved?.hasSecret === true;
  const reread = async () => (await api.list("/destinations")).find(({ id }) => id === saved?.id);
  return {
    action: "Save",
    values: saved,
    reread: saved && reread,
    fields: [
      !saved && { name: "name", label: "Name", example: "pager" },
      {
        name: "url",
        label: "Address",
        type: "url",
        hint: "Only its host is shown again.",
        trackedBy: "origin",
      },
      hasSecret && { name: "forget", label: "Remove the secret", type: "checkbox" },
      {
        name: "secret",
        label: "Secret",
        type: "password",
        optional: true,
        half: true,
        hint: hasSecret ? "Empty keeps it, on the same host." : undefined,
        when: ({ forget }) => !forget,
      },
      {
        name: "header",
        label: "Header",
        optional: true,
        half: true,
        hint: hasSecret ? "Empty keeps it as it is." : "Empty sends a bearer token.",
        when: ({ forget }) => !forget,
      },
      hasSecret && {
        name: "bearer",
        label: "Go back to a bearer token",
        type: "checkbox",
        when: ({ forget, header }) => !forget && !header,
      },
    ],
    submit({ name = saved?.name, url, secret: typed, forget, header, bearer }, _, latest) {
      const savedFor = latest.hasSecret && latest.origin;
      return api.post("/destinations", {
        name,
        url,
        secret: secretToSend({ noun: "secret", typed, forget, savedFor, address: url }),
        header: forget || bearer ? "" : header,
        onlyNew: !saved,
      });
    },
  };
}
