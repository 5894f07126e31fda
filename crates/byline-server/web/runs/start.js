/** @import { Environment } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { ignoreProblem } from "../api/problem.js";
import { autosaveDialog } from "../page/autosave.js";
import { iconButton } from "../page/controls.js";
import { among, openForm } from "../settings/kit/forms.js";

/**
 * Hands a task to an environment's agent. It shows only where there is one to hand it to.
 * @param {ThreadView} view
 */
export function startRunButton({ workspace: { api, memory }, thread, access, lifetime }) {
  /** @type {Environment[]} */
  let environments = [];
  const element = iconButton("run", "Start a run", async () => {
    const choices = among(environments.map(({ name }) => ({ id: name })));
    const dialog = await openForm("Start a run", () => ({
      action: "Start",
      about: "An agent works in a sandbox, with your rights, and reports back here.",
      fields: [
        { name: "title", label: "Title", half: true },
        { name: "environment", label: "Environment", choices, half: true },
        { name: "task", label: "Task", type: "lines" },
        {
          name: "ref",
          label: "Branch or tag",
          optional: true,
          hint: "Optional. The run starts from it, in place of the environment's own.",
          parse: (text) => text.trim() || undefined,
          when: (run) => environments.find(({ name }) => name === run.environment)?.repository,
        },
      ],
      submit: (run) => api.post("/runs", { ...run, kind: "sandbox", parentThreadId: thread.id }),
    }));
    autosaveDialog(dialog, memory, `run:${thread.id}`);
  });

  access.mayPost.watch(async (mayPost) => {
    element.hidden = true;
    environments = (mayPost && (await api.list("/environments").catch(ignoreProblem))) || [];
    element.hidden = environments.length === 0;
  }, lifetime);
  return element;
}
