// Connectors' tools, which act outside Byline.

@id("own_accounts")
@reason("a person sees the connectors, and connects their own account to one")
permit (
  principal in Role::"viewer",
  action in [Action::"list_connectors", Action::"connect_account"],
  resource
)
when { principal.kind == "person" && ["session", "key"].contains(context.via) };

@id("connectors_for_members")
@reason("a hosted bot uses its connectors for a member who asks")
permit (principal in Role::"member", action == Action::"use_connector", resource);

@id("rule_connectors")
@reason("its allowlist names this in connectors")
permit (principal, action == Action::"use_connector", resource)
when {
  context has rule &&
  context has connector &&
  context.rule.connectors.contains(context.connector.name)
};

@id("only_turns_use_connectors")
@reason("a connector's tools are called by hosted bots and rules, and by no key, cookie or run")
forbid (principal, action == Action::"use_connector", resource)
unless { context.via == "runtime" };

@id("turns_call_from_a_thread")
@reason("only a rule's own step calls a tool from outside any thread")
forbid (principal, action == Action::"use_connector", resource is Workspace)
unless { context has rule && context.author == context.rule.self };

@id("accounts_are_personal")
@reason("this connector uses each person's own account, which a rule or an outside bot does not have")
forbid (principal, action == Action::"use_connector", resource)
when { context has connector && context.connector.personal && principal.kind != "person" };

@id("tool_denied")
@reason("an admin has set this tool to deny")
forbid (principal, action == Action::"use_connector", resource)
when { context has connector && context.connector.policy == "deny" };

@id("tool_asks")
@reason("this tool is set to ask")
forbid (principal, action == Action::"use_connector", resource)
when { context has connector && context.connector.policy != "allow" }
when { context has call && !context.call.approved };
