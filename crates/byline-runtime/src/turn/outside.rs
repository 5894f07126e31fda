//! Makes one of a turn's calls to a connector's tool, at most once.

use byline_workspace::Result;
use byline_workspace::agents::connectors::catalog;
use byline_workspace::agents::turns::outside::{OutsideCall, OutsideClearance, OutsideOutcome};
use byline_workspace::agents::turns::results::Called;
use byline_workspace::agents::turns::running::RunningTurn;

use crate::connector::access;
use crate::connector::fault::Fault;

pub(super) async fn call(running: &RunningTurn, call: OutsideCall) -> Result<Called> {
    let endpoint = match running.clear_outside(&call).await? {
        OutsideClearance::Cleared(endpoint, _) => *endpoint,
        OutsideClearance::Over(called) => return Ok(called),
    };
    let (workspaces, system) = (&running.workspaces, &running.system);
    let not_made = |fault: Fault| match fault {
        Fault::NoAccount => OutsideOutcome::NoAccount,
        fault => OutsideOutcome::Failed(format!(
            "the call was not made: {}",
            fault.in_words(&endpoint.name)
        )),
    };
    let session = match access::open(workspaces, system, &endpoint).await? {
        Ok(session) => session,
        Err(fault) => return running.finish_outside(&call, None, not_made(fault)).await,
    };
    catalog::take_in(workspaces, system, (endpoint.id, &call.full_name), &session.listing).await?;
    if !session.listing.has(&call.full_name) {
        let fault = Fault::Refused("no longer offers this tool, or not to this account".into());
        return running.finish_outside(&call, None, not_made(fault)).await;
    }

    let tool = match running.commit_outside(&call).await? {
        OutsideClearance::Cleared(now, tool) if now.id == endpoint.id => tool,
        OutsideClearance::Cleared(..) => {
            let replaced = OutsideOutcome::Failed("the connector was replaced meanwhile".into());
            return running.finish_outside(&call, None, replaced).await;
        }
        OutsideClearance::Over(called) => return Ok(called),
    };
    let outcome = match session.call(tool, call.arguments.clone()).await {
        Ok(answer) if answer.is_error => OutsideOutcome::Failed(answer.text),
        Ok(answer) => OutsideOutcome::Done(answer.text),
        Err(fault @ Fault::Unanswered(_)) => {
            OutsideOutcome::NoAnswer(fault.in_words(&endpoint.name))
        }
        // Some servers check a token only when a tool is called.
        Err(fault @ Fault::Unauthorized(_)) => {
            let stale = session.credential.clone().unwrap_or_default();
            match access::renew(workspaces, system, &endpoint, stale).await? {
                Ok(_) => OutsideOutcome::Failed(format!(
                    "{}, which has now been renewed; you may call it again",
                    fault.in_words(&endpoint.name)
                )),
                Err(fault) => not_made(fault),
            }
        }
        Err(fault) => OutsideOutcome::Failed(fault.in_words(&endpoint.name)),
    };
    running.finish_outside(&call, session.credential, outcome).await
}
