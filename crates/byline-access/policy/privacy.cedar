// Private things are open only to their grantees, whatever the role.

@id("private_needs_a_grant")
@reason("what is private is open only to its grantees")
forbid (principal, action, resource)
when { resource has private && resource.private && context.grant == "none" }
unless {
  principal.kind == "system" ||
  context.via == "handover" ||
  action == Action::"take_over" ||
  (action == Action::"hear" && context.mentioned)
};

@id("viewer_grant_only_reads")
@reason("your grant here is viewer; ask one of its editors for editor")
forbid (principal, action, resource)
when { resource has private && resource.private && context.grant == "viewer" }
unless {
  action in [
    Action::"reading", Action::"give_up_grant", Action::"take_over", Action::"respond_to_call",
    Action::"delete_message"
  ] ||
  context.via == "handover"
};

// An owner who has taken one over is not among its members, and so can leave again.
@id("direct_threads_keep_their_members")
@reason("nobody is added to a direct thread or removed from it; start another with the people that you want")
forbid (principal, action in [Action::"share", Action::"give_up_grant"], resource is Thread)
when { !resource.members.isEmpty() }
when { action == Action::"share" || resource.members.contains(principal) };

// An outside bot answers as itself, so it is asked only where it has `post_message`.
@id("hosted_bots_hear")
@reason("a hosted bot hears what is open, and a private thread where it is mentioned or has been added")
permit (principal, action == Action::"hear", resource)
when { principal.kind == "bot" && !(principal has keeper) };
