//! What time does to a call that waits. `tests/system/audiences` has the rest.

use byline_types::time::{DAY, HOUR};

use crate::harness::*;

async fn answer_in(user: &User, thread: &Value) -> String {
    let entries = user.wait_for(text(thread), "signal.dispatch.completed", 1).await;
    text(&of_kind(&entries, "chat")[1]["payload"]["text"]).into()
}

#[tokio::test]
async fn a_call_expires_after_a_day_and_the_model_is_told() {
    let world = World::new().await;
    world.add_caller().await;
    let call = world.owner.waiting_call().await;

    world.clock.advance(DAY);

    let approval = json!({"digest": call["digest"]});
    let late = world.owner.post(&format!("/calls/{}/approve", id(&call)), approval).await;
    late.problem(409, "approval_expired");
    assert!(answer_in(&world.owner, &call["threadId"]).await.contains("this call expired"));
    assert_eq!(world.owner.list("/calls?status=expired").await.len(), 1);
    assert!(world.owner.list("/calls?status=pending").await.is_empty());
    assert!(world.owner.list("/runs").await.is_empty());
}

#[tokio::test]
async fn waiting_uses_none_of_a_turns_time_or_attempts() {
    let mut world = World::new().await;
    world.add_caller().await;
    let call = world.owner.waiting_call().await;

    for _ in 0..7 {
        world.clock.advance(3 * HOUR);
        world.restart().await;
    }

    let reason = json!({"reason": "not today"});
    world.owner.post(&format!("/calls/{}/reject", id(&call)), reason).await.ok();
    let answer = answer_in(&world.owner, &call["threadId"]).await;
    assert!(answer.contains("olive rejected this call, so it was not made: not today"), "{answer}");
}
