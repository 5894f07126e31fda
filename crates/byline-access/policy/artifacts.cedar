// Bots and rules change artifacts as colleagues do: by proposing, with a person deciding.

@id("write_policy_none")
@reason("the write policy here is none, which allows no change to artifacts")
forbid (
  principal,
  action in [
    Action::"create_artifact", Action::"edit_artifact", Action::"archive_artifact",
    Action::"propose_change"
  ],
  resource
)
when { context.writePolicy == "none" };

@id("write_policy_propose")
@reason("the write policy here is propose; make a proposal instead")
forbid (
  principal,
  action in [Action::"create_artifact", Action::"edit_artifact", Action::"archive_artifact"],
  resource
)
when { context.writePolicy == "propose" };

@id("proposals_only")
@reason("this kind or thread requires proposals from bots and rules; make a proposal instead")
forbid (
  principal,
  action in [Action::"create_artifact", Action::"edit_artifact", Action::"archive_artifact"],
  resource
)
when { resource.proposalsOnly && context.author.kind != "person" };

@id("only_people_respond")
@reason("only a person, with their own cookie or key, responds to a proposal")
forbid (principal, action == Action::"respond_to_proposal", resource)
unless { principal.kind == "person" && ["session", "key"].contains(context.via) };

@id("not_ones_own_proposal")
@reason("nobody responds to a proposal that they wrote; withdraw it, or ask someone else")
forbid (principal, action == Action::"respond_to_proposal", resource)
when { context has proposal && context.proposal.author == principal };

@id("named_reviewers")
@reason("this artifact names its reviewers, and only they respond to its proposals")
forbid (principal, action == Action::"respond_to_proposal", resource)
unless { resource.reviewers.isEmpty() || resource.reviewers.contains(principal) };

@id("own_proposal")
@reason("a proposal is withdrawn by whoever wrote it, or whoever it was written for")
permit (principal in Role::"viewer", action == Action::"withdraw_proposal", resource)
when {
  context has proposal &&
  context.proposal.asker == principal &&
  [principal, context.proposal.author].contains(context.author)
};
