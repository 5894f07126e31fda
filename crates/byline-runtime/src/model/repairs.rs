//! Mends a request that a server has refused for a reason that it names. Which model wants which
//! field changes by the month, so the refusal is trusted over any list of models.

use serde_json::{Map, Value, json};

use super::anthropic::is_thinking;

/// Says whether the request has changed. Each repair is made only once, so trying again ends.
pub(super) fn repair(request: &mut Value, complaint: &str) -> bool {
    let Value::Object(request) = request else { return false };
    let says = |words| complaint.contains(words);
    if says("Encrypted content is not supported") {
        request.shift_remove("include").is_some()
    } else if says("stream_options") {
        request.shift_remove("stream_options").is_some()
    } else if says("Use 'max_completion_tokens'") {
        let cap = request.shift_remove("max_tokens");
        cap.map(|cap| request.insert("max_completion_tokens".into(), cap)).is_some()
    } else if says("reasoning_content") && says("must be passed back") {
        in_each_answer(request, |answer| fill(answer, "reasoning_content", json!("")))
    } else if says("missing a thought_signature") {
        // Google's own placeholder, for a call that Gemini did not sign.
        let skip = json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
        in_each_answer(request, |answer| {
            let first = answer.pointer_mut("/tool_calls/0");
            first.is_some_and(|call| fill(call, "extra_content", skip.clone()))
        })
    } else if says("bound to a different conversation") {
        in_each_answer(request, |answer| match answer.get_mut("content") {
            Some(Value::Array(blocks)) => {
                blocks.extract_if(.., |block| is_thinking(block)).count() > 0
            }
            _ => false,
        })
    } else {
        false
    }
}

fn in_each_answer(request: &mut Map<String, Value>, change: impl Fn(&mut Value) -> bool) -> bool {
    let messages = request.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    let answers = messages.filter(|message| message["role"] == "assistant");
    answers.map(change).filter(|has_changed| *has_changed).count() > 0
}

fn fill(object: &mut Value, field: &str, value: Value) -> bool {
    let is_missing = object.is_object() && object[field].is_null();
    if is_missing {
        object[field] = value;
    }
    is_missing
}
