/** @import { Choices } from "../kit/forms.js" */

const NAMES = `
  add_guardrail allow_forwarding append_fact archive_artifact call_tool change_password
  change_role create_artifact create_bot create_hosted_bot create_thread edit_artifact enter
  explain fire forward_inbox give_feedback give_up_grant hand_over hear inspect_rules invite
  issue_key keep_inbox keep_secret link_identity list_environments list_guardrails list_keys
  list_members list_models list_rules list_secrets manage_artifact manage_bot manage_budgets
  manage_destinations manage_environments manage_kinds manage_models manage_rules
  manage_shared_secrets manage_thread open operate post_message propose_change read_artifacts
  read_audit read_inbox read_tool_calls read_usage record redact release_proposal
  remove_guardrail remove_member resolve_thread respond_to_approval respond_to_call
  respond_to_proposal revoke_key run_rule send_http share share_answer sign_in sign_out start_run
  stop_run stop_turn take_over transfer_bot withdraw_proposal`;

/** @param {string} action */
export function actionLabel(action) {
  return action.charAt(0).toUpperCase() + action.slice(1).replaceAll("_", " ");
}

/**
 * The actions that the policies name.
 * @type {Choices}
 */
export const ACTIONS = NAMES.trim()
  .split(/\s+/)
  .map((name) => [name, actionLabel(name)]);
