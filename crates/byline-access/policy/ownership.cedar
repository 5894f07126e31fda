// What belongs to one principal, whatever anyone else's role. With `@hides`, a refusal is answered
// as if the thing were absent.

@id("own_secrets")
@reason("a personal secret is its holder's alone")
@hides
forbid (principal, action == Action::"keep_secret", resource)
when { context has owned && context.owned.by != principal };

@id("own_budgets")
@reason("someone else's budget is for those who read the audit view")
forbid (principal, action == Action::"read_usage", resource)
when { context has owned && context.owned.by != principal };

@id("own_requests")
@reason("a request is answered by the outside bot that it was put to, with its key")
@hides
forbid (principal, action == Action::"post_message", resource)
when {
  context has owned &&
  context.owned.kind == "request" &&
  !(context.owned.by == context.author && context.via == "key")
};

@id("own_attachments")
@reason("someone else's file under one's own name would be writing as them")
forbid (principal, action == Action::"post_message", resource)
when {
  context has owned && context.owned.kind == "attachment" && context.owned.by != context.author
};

@id("own_words")
@reason("only its author edits a message")
forbid (principal, action == Action::"edit_message", resource)
when { context has owned && context.owned.by != context.author };

@id("own_messages")
@reason("a message is deleted by its author, or by whoever a bot wrote it for; an admin can redact it")
forbid (principal, action == Action::"delete_message", resource)
when { context has owned && context.owned.by != context.author };

@id("own_feedback")
@reason("feedback is taken back by whoever gave it")
forbid (principal, action == Action::"give_feedback", resource)
when { context has owned && context.owned.by != context.author };
