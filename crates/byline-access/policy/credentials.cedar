// A credential can only narrow what its principal may do.

@id("read_only_key")
@reason("this key is read-only")
forbid (principal, action, resource)
when { context.readOnly }
unless { action in Action::"reading" };

@id("outside_scope")
@reason("this credential is limited to other threads")
forbid (principal, action, resource is Thread)
unless { context.inScope };

@id("confined_to_threads")
@reason("this credential is limited to its threads, and does nothing in the rest of the workspace")
forbid (principal, action, resource)
when { context.confined && !(resource is Thread) }
unless {
  action in [Action::"enter", Action::"call_tool"] ||
  (context.via == "key" && action in [Action::"list_members", Action::"issue_key"])
};

// It names what work may do, so a new action is refused to it until it is added here. Work for a
// rule has no role to narrow, and holds only what rules.cedar permits.
@id("work_changes_no_access")
@reason("a run or a turn does its work, and cannot change who has access or manage anything")
forbid (principal, action, resource)
when { ["run", "runtime"].contains(context.via) && ["person", "bot"].contains(principal.kind) }
unless {
  action in [
    Action::"reading", Action::"post_message", Action::"record", Action::"start_run",
    Action::"stop_run", Action::"stop_turn", Action::"create_thread", Action::"resolve_thread",
    Action::"create_artifact", Action::"edit_artifact", Action::"archive_artifact",
    Action::"propose_change", Action::"withdraw_proposal", Action::"give_feedback",
    Action::"use_connector"
  ]
};

@id("local_runs_claim_their_caller")
@reason("a local run's token is handed out, so it never claims a hosted bot or a rule")
forbid (principal, action == Action::"start_run", resource)
unless { context has named || context.author.kind == "person" || context.author has keeper };

@id("runs_stay_in_their_environment")
@reason("a run, and any bot that it asks, starts further runs only in its own environment")
forbid (principal, action == Action::"start_run", resource)
when { context.inRun && context has named }
unless { resource has environment && resource.environment == context.named };

@id("tool_not_given")
@reason("this bot was not given that tool, or a bot that asked for this turn was not")
forbid (principal, action in [Action::"call_tool", Action::"use_connector"], resource)
when { context has tool && !context.tool.given };

@id("scoped_keys_take_nothing_over")
@reason("a key that is limited to some threads cannot take one over")
forbid (principal, action == Action::"take_over", resource)
when { context.confined };

@id("handover")
@reason("a handover token reports its run's end to the parent thread")
permit (principal, action == Action::"hand_over", resource)
when { context.via == "handover" };

@id("handover_token_does_nothing_else")
@reason("a handover token is good only for its own run's pair, in that run's parent thread")
forbid (principal, action, resource)
when { context.via == "handover" }
unless { action == Action::"hand_over" };
