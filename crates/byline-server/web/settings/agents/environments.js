/** @import { Environment, Secret } from "byline-api" */
/** @import { Api } from "../../api/client.js" */
/** @import { Action } from "../kit/listing.js" */
import { holds } from "../../members/roles.js";
import { button } from "../../page/controls.js";
import { attempt } from "../../page/dialog.js";
import { el } from "../../page/dom.js";
import { navigate, paths } from "../../page/router.js";
import { among } from "../kit/forms.js";
import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";
import { environmentForm, pathOf } from "./environment-form.js";

/** @type {import("../sections.js").Section} */
export const environments = {
  path: "environments",
  title: "Environments",
  needs: "member",
  about: "What a coding agent's sandbox holds, and what it can reach.",
  async draw(view) {
    const { api } = view;
    const manages = holds(view.role.value, "admin");
    const presets = manages ? (await api.get("/environment-presets")).items : [];
    const own = (await api.list("/secrets")).filter(({ shared }) => !shared);
    const list = await listing(view, {
      title: "All environments",
      load: () => api.list("/environments"),
      empty: `No environments yet. ${manages ? "Add one" : "Ask an admin for one"}, then test it.`,
      actions: [
        manages && ["Add environment", () => environmentForm(api)],
        ...presets.map(
          /** @returns {Action} */ ({ settings, modelApi }) => {
            return [`Add ${settings.name}`, () => environmentForm(api, settings, modelApi)];
          },
        ),
      ],
      row(/** @type {Environment} */ environment) {
        const { name, agent, model, repository, secrets, approvedSecrets } = environment;
        const test = button(
          "button small",
          () => attempt("The test did not start", () => tryOut(api, environment)),
          "Test",
        );
        test.ariaLabel = `Test: ${name}`;
        const command = agent.command.join(" ");
        const lendable = own.filter((secret) => {
          return secrets.includes(secret.name) && !approvedSecrets.includes(secret.name);
        });
        return {
          name,
          badges: [
            tag(agent.protocol),
            repository?.push && tag("pushes", "machine"),
            repository?.pullRequest && tag("opens pull requests", "machine"),
          ],
          facts: [
            command.includes("\n") ? `Runs a script with ${agent.command[0]}` : `Runs ${command}`,
            model && `Model ${model}`,
            repository?.url,
            approvedSecrets[0] && `Uses your ${approvedSecrets.join(", ")}`,
          ],
          actions: [
            lendable.length > 0 && lending(api, environment, lendable),
            test,
            manages && ["Edit", () => environmentForm(api, environment)],
            manages && removal(view, "Remove", pathOf(name), "No more runs can start in it."),
          ],
        };
      },
    });
    return [list];
  },
};

/**
 * Gives its agent a small task, in a private thread, and goes there to watch.
 * @param {Api} api
 * @param {Environment} environment
 */
async function tryOut(api, { name, model }) {
  const home = { title: "Environment tests", private: true, key: "environment tests" };
  const run = await api.post("/runs", {
    kind: "sandbox",
    parentThreadId: (await api.post("/threads", home)).id,
    title: `Test ${name}`,
    environment: name,
    task: model ? "This is a test. Change nothing, and answer with the word: ready" : "echo ready",
  });
  navigate(paths.thread(run.threadId));
}

/**
 * The approval names the revision that was shown, so an edit in between voids it.
 * @param {Api} api
 * @param {Environment} environment
 * @param {Secret[]} secrets
 * @returns {Action}
 */
function lending(api, environment, secrets) {
  const { name, revision } = environment;
  const about = el(
    "div",
    { class: "stacked" },
    "Its agent can read the secret in your runs, until someone edits these settings.",
    el("pre", { class: "text" }, JSON.stringify(environment, null, 2)),
  );
  return [
    "Use my secret",
    () => ({
      action: "Approve",
      about,
      fields: [{ name: "id", label: "Secret", choices: among(secrets) }],
      submit: ({ id }) => api.post(`/secrets/${id}/approvals`, { environment: name, revision }),
    }),
  ];
}
