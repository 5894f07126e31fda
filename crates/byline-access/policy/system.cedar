// Byline's own voice. No credential is ever issued for it.

@id("system")
@reason("Byline itself keeps the workspace running")
permit (principal, action, resource)
when { principal.kind == "system" && context.via == "runtime" };

@id("runtime_facts")
@reason("runtime facts are written by Byline alone")
forbid (principal, action == Action::"append_fact", resource)
unless { principal.kind == "system" };

@id("system_is_no_member")
@reason("the system agent cannot be changed, removed or given a key")
forbid (principal, action, resource is Principal)
when { resource.kind == "system" };
