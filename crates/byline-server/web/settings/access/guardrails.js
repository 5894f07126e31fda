/** @import { Guardrail } from "byline-api" */
import { el } from "../../page/dom.js";
import { localMoment } from "../../page/time.js";
import { listing, removal } from "../kit/listing.js";
import { nameOf } from "../kit/parts.js";

const BOT_THREADS = `forbid (
  principal,
  action == Action::"create_thread",
  resource
)
when { context.author.kind == "bot" };`;

const PRIVATE_CONNECTOR = `forbid (
  principal,
  action == Action::"use_connector",
  resource
)
when { context has connector && context.connector.name == "tracker" }
when { resource is Thread && resource.private };`;

const ADMINS_TOOL = `forbid (
  principal,
  action == Action::"use_connector",
  resource
)
when { context has tool && context.tool.name == "tracker__close_issue" }
unless { principal in Role::"admin" };`;

/** @type {import("../kit/forms.js").Choices} */
const EXAMPLES = [
  [BOT_THREADS, "Bots start no threads"],
  [PRIVATE_CONNECTOR, "A connector is not used in private threads"],
  [ADMINS_TOOL, "A connector's tool is only for admins"],
];

/** @type {import("../sections.js").Section} */
export const guardrails = {
  path: "guardrails",
  title: "Guardrails",
  needs: "admin",
  about: "A guardrail is a Cedar policy that forbids something, whatever roles and grants allow.",
  async draw(view) {
    const manages = view.role.value === "owner";
    const hint = "It binds the very next request.";
    /** @returns {import("../kit/forms.js").Form} */
    const form = () => ({
      action: "Add",
      fields: [
        { name: "name", label: "Name", example: "no-bot-threads" },
        { name: "example", label: "Example", choices: EXAMPLES, fills: (policy) => ({ policy }) },
        { name: "policy", label: "Policy", type: "code", value: BOT_THREADS, hint },
      ],
      submit: ({ name, policy }) => view.api.post("/guardrails", { name, policy }),
    });
    const list = await listing(view, {
      title: "In force",
      load() {
        // An owner who is locked out is sent no entry about a guardrail, even for their own change.
        void view.lockout.check();
        return view.api.list("/guardrails");
      },
      empty: `No guardrails. ${manages ? "Add one" : "Ask an owner"} to forbid what a role allows.`,
      actions: [manages && ["Add guardrail", form]],
      row: (/** @type {Guardrail} */ { id, name, policy, createdBy, createdAt }) => ({
        name,
        facts: [`Added by ${nameOf(view, createdBy)}`, localMoment(createdAt)],
        body: el("pre", {}, policy),
        actions: [
          manages && removal(view, "Remove", `/guardrails/${id}`, "It stops applying at once."),
        ],
      }),
    });
    return [list];
  },
};
