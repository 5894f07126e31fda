//! What in a request would have a model's provider call someone else on the sandbox's behalf.

use serde_json::Value;

/// Fields that turn on a provider's own search or tools.
const SWITCHES: [&str; 3] = ["mcp_servers", "web_search_options", "plugins"];

/// Names the first such thing. A tool that the agent runs itself, and inline data, are not among them.
pub(super) fn find(request: &Value) -> Option<String> {
    let switch = SWITCHES.into_iter().find(|name| !request[name].is_null());
    switch.map(String::from).or_else(|| within(request))
}

/// Tools and files can be named at any depth, as in an input item or a prompt's variable.
fn within(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => items.iter().find_map(within),
        // The arguments of the agent's own earlier call are only text to the provider.
        Value::Object(_) if value["type"] == "tool_use" => None,
        Value::Object(fields) => fields.iter().find_map(|(name, field)| match field {
            Value::Array(tools) if name == "tools" => tools.iter().find_map(hosted_tool),
            Value::String(text) if name.ends_with("url") && !text.starts_with("data:") => {
                Some("a file by its address".into())
            }
            _ => within(field),
        }),
        _ => None,
    }
}

fn hosted_tool(tool: &Value) -> Option<String> {
    let kind = &tool["type"];
    let is_the_agents = kind.is_null() || kind == "function" || kind == "custom";
    (!is_the_agents).then(|| format!("a tool of type {kind}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_the_provider_would_fetch_or_run_is_found() {
        let saying = |block: Value| json!({"messages": [{"role": "user", "content": [block]}]});
        let far = "https://example.com/a";
        let cases = [
            (json!({"tools": [{"type": "function"}, {"name": "Bash"}]}), false),
            (saying(json!({"type": "text", "text": far})), false),
            (saying(json!({"image_url": {"url": "data:image/png;base64,AA=="}})), false),
            (saying(json!({"type": "tool_use", "input": {"url": far}})), false),
            (saying(json!({"image_url": {"url": far}})), true),
            (saying(json!({"type": "document", "source": {"type": "url", "url": far}})), true),
            (json!({"input": [{"content": [{"type": "input_file", "file_url": far}]}]}), true),
            (json!({"tools": [{"type": "mcp", "server_url": far}]}), true),
            (json!({"tools": [{"type": "web_search_20250305"}]}), true),
            (json!({"input": [{"tools": [{"type": "web_search"}]}]}), true),
            (json!({"prompt": {"variables": {"a": {"image_url": far}}}}), true),
            (json!({"mcp_servers": [{"url": far}]}), true),
        ];
        for (request, reaches) in cases {
            assert_eq!(find(&request).is_some(), reaches, "{request}");
        }
    }
}
