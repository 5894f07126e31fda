// What a rule may do. A rule has no role, so whatever is not here, it never holds: responding,
// archiving, giving feedback, managing. The same goes for every turn and run that acts for it.
// A configured rule is checked as the application, whose grant is every action here.

@id("rule_runs")
@reason("a rule fires, and turns that act for it call tools")
permit (principal, action in [Action::"enter", Action::"fire", Action::"call_tool"], resource)
when { context has rule };

@id("rule_always")
@reason("a rule reads what is not private, proposes changes and posts")
permit (
  principal,
  action in [
    Action::"open", Action::"list_members", Action::"read_artifacts", Action::"propose_change",
    Action::"post_message"
  ],
  resource
)
when { context has rule };

@id("rule_direct")
@reason("a rule changes the kinds that its allowlist names in direct")
permit (principal, action in [Action::"create_artifact", Action::"edit_artifact"], resource)
when { context has rule && context.rule.direct.contains(resource.kind) };

@id("rule_create_threads")
@reason("its allowlist has create_threads")
permit (principal, action == Action::"create_thread", resource)
when { context has rule && context.rule.createThreads };

@id("rule_turns")
@reason("its allowlist has turns")
permit (principal, action == Action::"record", resource)
when { context has rule && context.rule.turns };

@id("rule_transcript")
@reason("a run that the rule was allowed to start keeps its own transcript")
permit (principal, action == Action::"record", resource)
when { context has rule && context.via == "run" && !context.rule.environments.isEmpty() };

@id("rule_environments")
@reason("its allowlist names this in environments")
permit (principal, action == Action::"start_run", resource)
when { context has rule && context has named && context.rule.environments.contains(context.named) };

@id("rule_destinations")
@reason("its allowlist names this in destinations")
permit (principal, action == Action::"send_http", resource)
when { context has rule && context has named && context.rule.destinations.contains(context.named) };

@id("rule_supersedes")
@reason("a rule's proposal may be replaced by a newer one of its own")
permit (principal, action == Action::"withdraw_proposal", resource)
when { context has rule && context has proposal && context.proposal.asker == context.rule.self };

@id("rule_threads")
@reason("this thread is outside the `threads` of the rule's allowlist")
forbid (
  principal,
  action in [Action::"post_message", Action::"record", Action::"start_run", Action::"use_connector"],
  resource
)
when { context has rule && resource is Thread && !context.rule.inThreads };

@id("rule_grant")
@reason("an admin has narrowed or revoked the rule's grant")
forbid (principal, action, resource)
when { context has rule && context.rule.withheld };

@id("rules_are_no_members")
@reason("a rule has no role and no keys; pause or remove it as a rule")
forbid (principal, action, resource is Principal)
when { resource.kind == "rule" }
unless { action == Action::"read_tool_calls" };

@id("calls_for_a_rule")
@reason("admins see the tool calls made for a rule")
permit (principal in Role::"admin", action == Action::"read_tool_calls", resource)
when { resource.kind == "rule" };

@id("run_by_hand")
@reason("a member reads rules, and runs by hand those that are written for it")
permit (principal in Role::"member", action in [Action::"list_rules", Action::"run_rule"], resource)
when { ["session", "key"].contains(context.via) };

@id("approver")
@reason("an approval is decided by a person whom it names, with their own cookie or key")
permit (principal in Role::"member", action == Action::"respond_to_approval", resource)
when { context.approver && principal.kind == "person" && ["session", "key"].contains(context.via) };
