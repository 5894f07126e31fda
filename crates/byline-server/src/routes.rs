//! Which operation each route calls.

use byline_types::api::*;
use byline_workspace::agents::turns::{self, calls, requests};
use byline_workspace::agents::{
    bots, budgets, environments, granting, models, runs, secrets, start_run, stopping, tools, usage,
};
use byline_workspace::automation::{acceptance, approvals, destinations, rule_runs, rules};
use byline_workspace::conversation::{
    directs, editing, entries, mention_check, messages, sharing, threads,
};
use byline_workspace::documents::{
    artifacts, feedback, history, kinds, proposals, rendering, rule_review,
};
use byline_workspace::oversight::inbox::{self, forwarding, marks, push, recent_threads};
use byline_workspace::oversight::{
    self, activity, audit, explain, redaction, removal, revocation, succession, why,
};
use byline_workspace::people::{
    audiences, grants, groups, guardrails, invites, keys, members, profiles,
};

use crate::api::Api;

pub(crate) fn all(api: &mut Api) {
    identity(api);
    conversation(api);
    documents(api);
    models_and_turns(api);
    automation(api);
    access(api);
    inboxes(api);
    crate::connectors::mount(api);
    crate::files::mount(api);
    crate::sso::mount(api);
    crate::audit::mount(api);
    crate::mcp::mount(api);
    crate::stream::mount(api);
}

fn identity(api: &mut Api) {
    api.custom(JOIN, crate::sessions::join);
    api.custom(SIGN_IN, crate::sessions::sign_in);
    api.custom(SIGN_OUT, crate::sessions::sign_out);
    api.custom(CHANGE_PASSWORD, crate::sessions::change_password);

    api.write(CREATE_INVITE, invites::create);
    api.read(LIST_INVITES, invites::list);
    api.write(REVOKE_INVITE, invites::revoke);

    api.read(ME, members::me);
    api.read(LIST_MEMBERS, members::list);
    api.read(GET_MEMBER, members::get);
    api.write(CHANGE_MEMBER, succession::change_role);
    api.read(PREVIEW_MEMBER, removal::preview);
    api.read(GET_HOLDINGS, removal::holdings);
    api.write(REMOVE_MEMBER, removal::remove_member);
    api.write(SUSPEND_MEMBER, removal::suspend);
    api.write(REACTIVATE_MEMBER, removal::reactivate);
    api.write(CHANGE_PROFILE, profiles::change);
    api.write(REMOVE_PICTURE, profiles::remove_picture);

    api.write(CREATE_GROUP, groups::create);
    api.read(LIST_GROUPS, groups::list);
    api.read(GET_GROUP, groups::get);
    api.write(CHANGE_GROUP, oversight::groups::change);
    api.write(TAKE_OVER_GROUP, oversight::groups::take_over);
    api.write(REMOVE_GROUP, oversight::groups::remove);

    api.write(CREATE_KEY, keys::create);
    api.read(LIST_KEYS, keys::list);
    api.read(GET_KEY_HOLDINGS, revocation::holdings);
    api.write(REVOKE_KEY, revocation::revoke_key);
    api.write(CREATE_BOT_KEY, keys::create_for_bot);
    api.read(LIST_BOT_KEYS, keys::list_for_bot);

    api.write(CREATE_BOT, bots::create);
    api.read(LIST_BOTS, bots::list);
    api.read(GET_BOT, bots::get);
    api.write(CHANGE_BOT, bots::change);
    api.write(TRANSFER_BOT, revocation::transfer_bot);
}

fn conversation(api: &mut Api) {
    api.write(CREATE_THREAD, threads::create);
    api.write(OPEN_DIRECT, directs::open);
    api.read(LIST_THREADS, threads::list);
    api.read(GET_THREAD, threads::get);
    api.write(CHANGE_THREAD, threads::change);

    api.write(RESOLVE_THREAD, threads::resolve);
    api.write(REOPEN_THREAD, threads::reopen);

    api.custom(APPEND, crate::entries::append);
    api.custom(LIST_ENTRIES, crate::entries::list);
    api.read(GET_ENTRY, entries::get);
    api.write(SHARE_ANSWER, sharing::share);
    api.read(WHY, why::why);
    api.read(RENDER, rendering::render);
    api.read(LIST_EMOJI, rendering::emoji);

    api.read(LIST_MESSAGES, messages::list);
    api.read(FIND_MESSAGES, messages::find);
    api.read(LIST_MESSAGE_VERSIONS, messages::versions);
    api.write_message(EDIT_MESSAGE, editing::edit);
    api.write(DELETE_MESSAGE, redaction::deletion::delete);
    api.write_message(REACT, editing::react);
    api.write_message(UNREACT, editing::unreact);
    api.read(CHECK_MENTIONS, mention_check::check);
    api.custom(REPORT_PRESENCE, crate::entries::report_presence);

    api.write(START_RUN, start_run::start);
    api.read(LIST_RUNS, runs::list);
    api.read(LIST_UNFINISHED_RUNS, runs::list_unfinished);
    api.read(GET_RUN, runs::get);
    api.write(CANCEL_RUN, stopping::cancel_run);
    api.read(GET_USAGE, usage::get);
}

fn documents(api: &mut Api) {
    api.write(CREATE_KIND, kinds::create);
    api.read(LIST_KINDS, kinds::list);
    api.write(CHANGE_KIND, kinds::change);
    api.write(REMOVE_KIND, kinds::remove);

    api.write(CREATE_ARTIFACT, artifacts::create);
    api.read(LIST_ARTIFACTS, artifacts::list);
    api.read(GET_ARTIFACT, artifacts::get);
    api.write(CHANGE_ARTIFACT, artifacts::change);
    api.write(EDIT_ARTIFACT, artifacts::edit);
    api.write(RESTORE_ARTIFACT, artifacts::restore);
    api.write(REVERT_ARTIFACT, artifacts::revert);
    api.write(ARCHIVE_ARTIFACT, artifacts::archive);
    api.write(UNARCHIVE_ARTIFACT, artifacts::unarchive);
    api.read(LIST_REVISIONS, history::list);
    api.read(GET_DIFF, history::diff);
    api.read_as(GET_BLAME, history::blame, None);
    api.read(MERGE_ARTIFACT, history::merge);

    api.write(CREATE_PROPOSAL, proposals::create);
    api.read(LIST_PROPOSALS, proposals::list);
    api.read(GET_PROPOSAL, proposals::get);
    api.write(ACCEPT_PROPOSAL, acceptance::accept);
    api.write(RELEASE_PROPOSAL, proposals::release);
    api.write(REJECT_PROPOSAL, proposals::reject);
    api.write(WITHDRAW_PROPOSAL, proposals::withdraw);

    api.write(GIVE_FEEDBACK, feedback::give);
    api.write(WITHDRAW_FEEDBACK, feedback::withdraw);
    api.read(LIST_FEEDBACK, feedback::list);

    api.custom(SEARCH, crate::tools::search);
    api.read(LIST_TOOLS, tools::list);
    api.custom(CALL_TOOL, crate::tools::call);
}

fn models_and_turns(api: &mut Api) {
    api.write(CREATE_MODEL, models::create);
    api.read(LIST_MODELS, models::list);
    api.write(CHANGE_MODEL, models::change);
    api.write(REMOVE_MODEL, models::remove);
    api.custom(TEST_MODEL, crate::bots::test_model);
    api.read(LIST_PROVIDERS, models::providers::list);

    api.read(LIST_TURNS, turns::list);
    api.write(STOP_TURNS, stopping::stop_thread);
    api.write(STOP_TURN, turns::stop);
    api.read(LIST_TOOL_CALLS, turns::tool_calls);

    api.read(LIST_ACTIVITY, activity::list);
    api.write(UNDO_TURN, activity::undo::undo);
    api.read(LIST_CALLS, calls::list);
    api.read(GET_CALL, calls::get);
    api.write(APPROVE_CALL, calls::approve);
    api.write(REJECT_CALL, calls::reject);
    api.write(END_ALWAYS, calls::end_always);

    api.custom(LIST_REQUESTS, crate::bots::requests);
    api.write(REPLY_TO_REQUEST, requests::reply);
    api.write(DECLINE_REQUEST, requests::decline);
    api.write(EXTEND_REQUEST, requests::extend);

    api.write(SET_SECRET, secrets::set);
    api.read(LIST_SECRETS, secrets::list);
    api.write(REMOVE_SECRET, secrets::remove);

    api.write(SET_BUDGET, budgets::set);
    api.write(CHANGE_BUDGET, budgets::change);
    api.read(LIST_BUDGETS, budgets::list);
    api.write(REMOVE_BUDGET, budgets::remove);
}

fn automation(api: &mut Api) {
    api.custom(INSTALL_RULE, crate::rules::install);
    api.write(SAVE_RULE, rules::install_version);
    api.read(LIST_RULES, rules::list);
    api.read(GET_RULE, rules::get);
    api.write(REMOVE_RULE, removal::remove_rule);
    api.read(LIST_RULE_VERSIONS, rules::versions);
    api.write(PAUSE_RULE, rules::pause);
    api.write(RESUME_RULE, rules::resume);
    api.write(NARROW_RULE, rules::narrow);
    api.write(REVOKE_RULE, rules::revoke);
    api.write(SET_WEBHOOK_SECRET, rules::set_webhook_secret);
    api.custom(DELIVER_WEBHOOK, crate::rules::deliver);

    api.write(RUN_RULE, rule_runs::start);
    api.read(LIST_RULE_RUNS, rule_runs::list);
    api.read(LIST_DROPPED, rule_runs::dropped);
    api.read(GET_RULE_RUN, rule_runs::get);
    api.write(RETRY_RULE_RUN, rule_runs::retry);
    api.write(SKIP_RULE_STEP, rule_runs::skip);
    api.write(CANCEL_RULE_RUN, rule_runs::cancel);

    api.custom(CHECK_RULE, crate::rules::check);
    api.custom(PREVIEW_RULE, crate::rules::preview);
    api.read(LIST_RULE_EXAMPLES, rule_review::examples);

    api.read(LIST_APPROVALS, approvals::list);
    api.read(GET_APPROVAL, approvals::get);
    api.write(APPROVE, approvals::approve);
    api.write(REJECT_APPROVAL, approvals::reject);

    api.write(SET_DESTINATION, destinations::set);
    api.read(LIST_DESTINATIONS, destinations::list);
    api.write(REMOVE_DESTINATION, destinations::remove);

    api.write(SET_ENVIRONMENT, environments::set);
    api.write(SAVE_ENVIRONMENT, environments::save);
    api.read(LIST_ENVIRONMENTS, environments::list);
    api.read(LIST_PRESETS, environments::presets);
    api.read(GET_ENVIRONMENT, environments::get);
    api.write(REMOVE_ENVIRONMENT, environments::remove);
    api.write(APPROVE_SECRET, environments::approve_secret);
}

fn inboxes(api: &mut Api) {
    api.read_after_director(LIST_INBOX, inbox::list);
    api.read_after_director(GET_INBOX_ITEM, inbox::get);
    api.write(DISMISS, inbox::dismiss);
    api.read_after_director(LIST_MARKS, marks::list);
    api.read_after_director(LIST_RECENT_THREADS, recent_threads::list);
    api.read_after_director(GET_MARK, marks::get);
    api.write(CHANGE_MARK, marks::change);

    api.read(GET_FORWARDING, forwarding::get);
    api.write(SET_FORWARDING, forwarding::set);
    api.write(CHANGE_FORWARDING, forwarding::change);
    api.write(STOP_FORWARDING, forwarding::stop);
    api.write(ALLOW_FORWARDING, forwarding::allow);

    api.write(MAKE_PUSH_KEY, push::key);
    api.write(ADD_PUSH_DEVICE, push::add);
    api.read(LIST_PUSH_DEVICES, push::list);
    api.write(REMOVE_PUSH_DEVICE, push::remove);
}

fn access(api: &mut Api) {
    api.write(CREATE_GUARDRAIL, guardrails::create);
    api.read(LIST_GUARDRAILS, guardrails::list);
    api.write(REMOVE_GUARDRAIL, guardrails::remove);
    api.read(EXPLAIN_ACCESS, explain::explain);
    api.read(EXPLAIN_TURN, explain::explain_turn);
    api.read(GET_AUDIENCE, audiences::get);
    api.read(LIST_ENTITLED, explain::who);
    api.read(LIST_AUDIT, audit::list);

    api.write(REDACT_ENTRY, redaction::entries::redact);
    api.write(REDACT_ARTIFACT, redaction::documents::redact_artifact);
    api.write(REDACT_PROPOSAL, redaction::documents::redact_proposal);
    api.write(REDACT_RUN, redaction::work::redact_run);
    api.write(REDACT_TURN, redaction::work::redact_turn);
    api.write(REDACT_RULE_RUN, redaction::work::redact_rule_run);

    api.write(CREATE_GRANT, granting::create);
    api.write(GRANT_TO_RULE, rules::grant_access);
    api.read(LIST_GRANTS, grants::list);
    api.write(REVOKE_GRANT, grants::revoke);
    api.write(TAKE_OVER, granting::take_over);
}
