//! Makes a `tool` step's call, at most once.

use byline_core::mask::Mask;
use byline_types::json;
use byline_workspace::agents::connectors::catalog;
use byline_workspace::automation::requests::{Answer, Response, ToolRequest};
use byline_workspace::automation::step_records::{Attempt, UNKNOWN_OUTCOME};
use byline_workspace::automation::step_responses;
use byline_workspace::{Caller, Result, Workspaces};
use serde_json::json;

use super::access;
use super::fault::Fault;
use super::session::ToolAnswer;

/// `None` if the run has moved on without it.
pub(crate) async fn call(
    workspaces: &Workspaces,
    system: &Caller,
    attempt: Attempt,
    request: ToolRequest,
) -> Result<Option<Response>> {
    let ToolRequest { endpoint, full_name, name, arguments } = &request;
    let session = match access::open(workspaces, system, endpoint).await? {
        Ok(session) => session,
        Err(fault) => {
            let cause = format!("the call was not made: {}", fault.in_words(&endpoint.name));
            return Ok(Some(match fault {
                Fault::Unanswered(_) | Fault::Unreachable(_) => Response::Transient(cause, None),
                _ => Response::Refused(cause),
            }));
        }
    };
    catalog::take_in(workspaces, system, (endpoint.id, full_name), &session.listing).await?;
    if !step_responses::commit_call(workspaces, system, attempt, &request).await? {
        return Ok(None);
    }
    let mask = Mask::with_escaped(session.credential.iter().cloned().collect());
    Ok(Some(match session.call(name.clone(), arguments.clone()).await {
        Ok(ToolAnswer { text, is_error: true, .. }) => {
            let said: String = mask.apply(&text).chars().take(2_000).collect();
            Response::Refused(format!("the tool says: {said}"))
        }
        Ok(ToolAnswer { text, data, .. }) => {
            let text = mask.apply(&json::foreign_text(text.as_bytes()));
            let json = data.map_or_else(|| text.clone(), |data| mask.apply(&data.to_string()));
            let output = json!({"text": text, "data": null});
            Response::Answered(Answer { output, field: "data", json })
        }
        Err(fault @ Fault::Unanswered(_)) => {
            Response::Refused(format!("{}, so {}", fault.in_words(&endpoint.name), UNKNOWN_OUTCOME))
        }
        Err(fault) => Response::Refused(fault.in_words(&endpoint.name)),
    }))
}
