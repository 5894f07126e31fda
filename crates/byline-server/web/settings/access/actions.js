/** @import { Choices } from "../kit/forms.js" */

/**
 * A sort of thing that a question about an action can name.
 * @typedef {"member" | "thread" | "document" | "proposal" | "approval" | "call" | "destination"
 *   | "environment" | "group"} Sort
 */

/** @type {[sorts: Sort[], actions: string][]} With no sort, it is done to the workspace. */
const GROUPS = [
  [
    [],
    `add_guardrail allow_forwarding call_tool change_password connect_account create_bot
    create_group create_hosted_bot create_thread enter explain fire forward_inbox inspect_rules
    invite keep_inbox keep_secret link_identity list_connectors list_environments list_guardrails
    list_members list_models list_rules list_secrets manage_budgets manage_connectors
    manage_destinations manage_environments manage_kinds manage_models manage_rules
    manage_shared_secrets operate read_audit read_inbox read_usage remove_guardrail run_rule
    sign_in sign_out`,
  ],
  [
    ["member"],
    `change_profile change_role issue_key list_keys manage_bot read_activity
    read_tool_calls remove_member revoke_key suspend_member transfer_bot`,
  ],
  [
    ["thread"],
    `append_fact delete_message edit_message hand_over hear manage_thread open post_message react
    record resolve_thread share_answer stop_run stop_turn use_connector`,
  ],
  [
    ["document"],
    "archive_artifact create_artifact edit_artifact manage_artifact propose_change read_artifacts",
  ],
  [["thread", "document"], "give_feedback give_up_grant redact share"],
  [["thread", "document", "group"], "take_over"],
  [["group"], "manage_group"],
  [["thread", "environment"], "start_run"],
  [["document", "proposal"], "release_proposal respond_to_proposal"],
  [["proposal"], "withdraw_proposal"],
  [["approval"], "respond_to_approval"],
  [["call"], "respond_to_call"],
  [["destination"], "send_http"],
];

/** The actions that the policies name, each with what it can be done to. */
export const SORTS = new Map(
  GROUPS.flatMap(([sorts, actions]) => actions.split(/\s+/).map((action) => [action, sorts])),
);

/** @type {Partial<Record<Sort, string>>} Without one of these, there is no answer. */
const NEEDED = {
  member: "a member",
  group: "a group",
  proposal: "a proposal",
  approval: "an approval",
  call: "a call",
};

/**
 * What a question about this action has to name, such as "a member".
 * @param {string} action
 */
export function neededFor(action) {
  const [sort] = SORTS.get(action) ?? [];
  return sort && NEEDED[sort];
}

/** @param {string} action */
export function actionLabel(action) {
  return action.charAt(0).toUpperCase() + action.slice(1).replaceAll("_", " ");
}

/** @type {Choices} */
export const ACTIONS = [...SORTS.keys()].sort().map((name) => [name, actionLabel(name)]);
