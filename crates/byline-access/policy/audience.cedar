// Any text that a model reads can steer it, so a turn is kept from knowing what its thread may not,
// and from telling anyone else what its thread knows. Only a person widens an audience.

@id("turn_reads_what_its_thread_may")
@reason("a bot reads only what everyone in its thread may read; ask it in a direct thread")
forbid (principal, action, resource)
when { context has audience && !context.audience.threadMayRead };

@id("turn_writes_within_its_thread")
@reason("a bot writes only where nobody outside its thread reads; its change to anything wider is held for a person to release")
forbid (principal, action, resource)
when { context has audience && !context.audience.onlyThreadReads }
unless { action in Action::"reading" };

// It names what a turn may read, so a new action is refused to it until it is added here.
@id("turn_reads_nothing_personal")
@reason("a bot does not read what is for its asker or for admins alone, such as keys, usage or the audit view")
forbid (principal, action in Action::"reading", resource)
when { context has audience }
unless {
  action in [
    Action::"enter", Action::"call_tool", Action::"list_members", Action::"list_environments",
    Action::"open", Action::"read_artifacts"
  ]
};

@id("only_people_disclose")
@reason("only a person, with their own cookie or key, releases a proposal or shares an answer")
forbid (principal, action in [Action::"release_proposal", Action::"share_answer"], resource)
unless { principal.kind == "person" && ["session", "key"].contains(context.via) };

@id("call_leaves_a_private_thread")
@reason("it can carry this private thread's words out of Byline")
forbid (principal, action in [Action::"start_run", Action::"use_connector"], resource)
when { context has call && context.call.leaves && !context.call.approved }
when { resource is Thread && resource.private };

@id("call_shows_a_personal_secret")
@reason("it uses a personal secret or account, in a thread that others read")
forbid (principal, action in [Action::"start_run", Action::"use_connector"], resource)
when { context has call && context.call.showsSecret && !context.call.approved };

@id("call_approver")
@reason("a call is decided by whoever asked the bot, an outside bot's keeper, or for a rule an admin")
permit (principal in Role::"member", action == Action::"respond_to_call", resource)
when { context.approver && principal.kind == "person" && ["session", "key"].contains(context.via) };
