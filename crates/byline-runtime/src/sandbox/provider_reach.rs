//! What in a request would have a model's provider call someone else on the sandbox's behalf.

use serde_json::Value;

/// Fields that turn on a provider's own search or tools.
const SWITCHES: [&str; 3] = ["mcp_servers", "web_search_options", "plugins"];

/// Names the first such thing. A tool that the agent runs itself, and inline data, are not among them.
pub(super) fn find(request: &Value) -> Option<String> {
    let mut kinds = request["tools"].as_array().into_iter().flatten().map(|tool| &tool["type"]);
    let hosted = kinds.find(|kind| !kind.is_null() && *kind != "function" && *kind != "custom");
    let switch = SWITCHES.into_iter().find(|name| !request[name].is_null());
    let fetches = ["messages", "input", "system"].iter().any(|part| has_address(&request[part]));
    hosted
        .map(|kind| format!("a tool of type {kind}"))
        .or(switch.map(String::from))
        .or(fetches.then(|| "a file by its address".into()))
}

fn has_address(value: &Value) -> bool {
    let is_address = |name: &str, field: &Value| {
        name.ends_with("url") && field.as_str().is_some_and(|text| !text.starts_with("data:"))
    };
    match value {
        Value::Array(items) => items.iter().any(has_address),
        // The arguments of the agent's own earlier call are only text to the provider.
        Value::Object(_) if value["type"] == "tool_use" => false,
        Value::Object(fields) => {
            fields.iter().any(|(name, field)| is_address(name, field) || has_address(field))
        }
        _ => false,
    }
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
            (json!({"mcp_servers": [{"url": far}]}), true),
        ];
        for (request, reaches) in cases {
            assert_eq!(find(&request).is_some(), reaches, "{request}");
        }
    }
}
