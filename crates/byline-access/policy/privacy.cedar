// Private things are open only to their grantees, whatever the role.

@id("private_needs_a_grant")
@reason("what is private is open only to its grantees")
forbid (principal, action, resource)
when { resource has private && resource.private && context.grant == "none" }
unless {
  principal.kind == "system" ||
  context.via == "handover" ||
  action in [Action::"take_over", Action::"hear"]
};

@id("viewer_grant_only_reads")
@reason("your grant here is viewer; ask one of its editors for editor")
forbid (principal, action, resource)
when { resource has private && resource.private && context.grant == "viewer" }
unless {
  action in [Action::"reading", Action::"give_up_grant", Action::"take_over"] ||
  context.via == "handover"
};

// An outside bot answers as itself, so it is asked only where it has `post_message`.
@id("hosted_bots_hear")
@reason("a hosted bot needs no grant to be asked, since it answers with the asker's rights")
permit (principal, action == Action::"hear", resource)
when { principal.kind == "bot" && !(principal has keeper) };
