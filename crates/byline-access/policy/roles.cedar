// What each role may do. Whatever no policy permits is refused, and any `forbid` wins.

@id("viewer")
@reason("a viewer reads what is not private, and what is granted")
permit (
  principal in Role::"viewer",
  action in [
    Action::"enter", Action::"list_members", Action::"read_usage", Action::"open",
    Action::"read_artifacts", Action::"list_secrets", Action::"call_tool", Action::"give_up_grant",
    Action::"delete_message"
  ],
  resource
);

@id("own_account")
@reason("a person looks after their own password and cookies")
permit (
  principal in Role::"viewer",
  action in [
    Action::"sign_in", Action::"sign_out", Action::"change_password", Action::"link_identity"
  ],
  resource
)
when { principal.kind == "person" && context.via == "session" };

@id("own_inbox")
@reason("a person keeps their own inbox, and nothing that acts for them does")
permit (
  principal in Role::"viewer",
  action in [Action::"read_inbox", Action::"keep_inbox", Action::"forward_inbox"],
  resource
)
when { principal.kind == "person" && ["session", "key"].contains(context.via) };

@id("own_keys")
@reason("a person issues their own keys")
permit (principal in Role::"viewer", action == Action::"issue_key", resource)
when { resource == principal && principal.kind == "person" };

@id("own_profile")
@reason("a person sets their own display name and picture, and a bot's keeper or an admin sets its")
permit (principal in Role::"viewer", action == Action::"change_profile", resource)
when {
  resource == principal ||
  (resource has keeper && resource.keeper == principal) ||
  (resource.kind == "bot" && principal in Role::"admin")
};

@id("own_membership")
@reason("anyone may see and revoke their own keys, see what was done for them, and leave")
permit (
  principal in Role::"viewer",
  action in [
    Action::"list_keys", Action::"revoke_key", Action::"read_tool_calls", Action::"read_activity",
    Action::"remove_member"
  ],
  resource
)
when { resource == principal };

@id("member")
@reason("a member posts, creates threads, edits, proposes, responds, gives feedback and starts runs")
permit (
  principal in Role::"member",
  action in [
    Action::"post_message", Action::"record", Action::"create_thread", Action::"start_run",
    Action::"stop_run", Action::"share", Action::"create_artifact", Action::"edit_artifact",
    Action::"archive_artifact", Action::"propose_change", Action::"respond_to_proposal",
    Action::"give_feedback", Action::"stop_turn", Action::"keep_secret",
    Action::"list_environments", Action::"resolve_thread", Action::"release_proposal",
    Action::"share_answer", Action::"edit_message", Action::"react"
  ],
  resource
);

@id("creator")
@reason("a thing's settings are for its creator, its editors if it is private, and admins")
permit (
  principal in Role::"member",
  action in [Action::"manage_thread", Action::"manage_artifact"],
  resource
)
when { context.author.kind == "person" }
when { resource.creator == principal || resource.private || principal in Role::"admin" };

@id("make_outside_bots")
@reason("a person who is a member makes outside bots and groups")
permit (
  principal in Role::"member", action in [Action::"create_bot", Action::"create_group"], resource
)
when { principal.kind == "person" };

@id("group_managers")
@reason("only a group's managers change who is in it")
permit (principal in Role::"member", action == Action::"manage_group", resource)
when { context.approver };

@id("groups_are_no_members")
@reason("a group has no role and no keys, and no member is managed or taken over as a group is")
forbid (principal, action, resource is Principal)
when { (resource.kind == "group") != (action in [Action::"manage_group", Action::"take_over"]) };

@id("archived")
@reason("this channel is archived; whoever manages it can bring it back")
forbid (
  principal,
  action in [
    Action::"post_message", Action::"edit_message", Action::"react", Action::"start_run",
    Action::"use_connector"
  ],
  resource
)
when { resource is Thread && resource.archived && principal.kind != "system" };

@id("keeper")
@reason("an outside bot's keeper manages it, and nobody else issues its keys")
permit (
  principal in Role::"viewer",
  action in [
    Action::"issue_key", Action::"list_keys", Action::"revoke_key", Action::"manage_bot",
    Action::"read_activity", Action::"remove_member"
  ],
  resource
)
when { resource has keeper && resource.keeper == principal };

@id("admin")
@reason("an admin invites, manages what the workspace is set up with, redacts and reads the audit view")
permit (
  principal in Role::"admin",
  action in [
    Action::"invite", Action::"read_audit", Action::"manage_bot", Action::"transfer_bot",
    Action::"manage_kinds", Action::"redact", Action::"explain", Action::"list_guardrails",
    Action::"create_hosted_bot", Action::"list_models", Action::"manage_shared_secrets",
    Action::"manage_rules", Action::"inspect_rules", Action::"manage_destinations",
    Action::"manage_environments", Action::"manage_connectors", Action::"allow_forwarding"
  ],
  resource
);

@id("admin_over_members")
@reason("an admin manages viewers and members, and an owner manages admins and owners")
permit (
  principal in Role::"admin",
  action in [
    Action::"change_role", Action::"remove_member", Action::"suspend_member", Action::"list_keys",
    Action::"revoke_key"
  ],
  resource
)
when { principal in Role::"owner" || !(resource in Role::"admin") };

@id("owner")
@reason("an owner manages models, budgets and guardrails, and can take over what is private")
permit (
  principal in Role::"owner",
  action in [
    Action::"manage_models", Action::"manage_budgets", Action::"add_guardrail",
    Action::"remove_guardrail", Action::"take_over"
  ],
  resource
);

@id("only_owners_make_admins")
@reason("only an owner makes admins and owners")
forbid (principal, action, resource)
when { context has role && [Role::"admin", Role::"owner"].contains(context.role) }
unless { principal in Role::"owner" || principal.kind == "system" };

@id("nobody_gives_more_than_they_hold")
@reason("nobody gives more than they hold: ask for no wider a scope and no later an expiry than yours")
forbid (principal, action, resource)
when { context.widens };
