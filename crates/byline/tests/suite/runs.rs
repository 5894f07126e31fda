use byline_types::time::MINUTE;

use crate::harness::*;

const FINISHED: &str = "signal.thread.child_finished";

async fn setting() -> (World, LocalRun) {
    let world = World::new().await;
    let run = LocalRun::start(&world.owner, &world.owner.thread().await).await;
    (world, run)
}

fn status(status: &str) -> Value {
    json!({"type": "signal.thread.status_changed", "status": status})
}

fn assistant(text: &str, input: u32) -> Value {
    json!({"type": "pi.assistant", "text": text, "usage": {"input": input, "output": 1}})
}

#[tokio::test]
async fn the_handover_is_the_systems_and_carries_the_runs_own_last_words() {
    let (world, run) = setting().await;
    let owner = &world.owner;
    let words = run
        .agent
        .append(&run.thread, json!([chat("first"), assistant("last", 5), assistant("", 5)]))
        .await;
    assert_eq!(words.items()[0]["via"], json!({"kind": "run", "id": run.id}));
    owner.append(&run.thread, json!([chat("by hand"), assistant("forged", 900)])).await.is(201);

    let pair = run.hand_over("completed").await.is(201).items();
    for entry in &pair {
        assert_eq!(text(&entry["authorId"]), world.system_id().await);
        assert_eq!(
            (text(&entry["actingFor"]), text(&entry["via"]["kind"])),
            (&*owner.id, "handover")
        );
    }
    assert_eq!((text(&pair[0]["payload"]["type"]), chats(&pair)), (FINISHED, vec!["last"]));
    let usage = owner.get("/usage").await.ok();
    assert_eq!(
        (&usage["inputTokens"], &usage["reported"]),
        (&json!(0), &json!({"inputTokens": 10, "outputTokens": 2}))
    );

    run.agent.append(&run.thread, chat("late")).await.is(401);
    assert_eq!(run.hand_over("failed").await.items(), pair);
    assert_eq!(run.status(owner).await, "completed");
    assert_eq!(of_kind(&owner.entries(&run.parent).await, FINISHED).len(), 1);
}

#[tokio::test]
async fn run_token_cannot_write_to_a_sibling_thread() {
    let (world, run) = setting().await;
    let sibling = LocalRun::start(&world.owner, &run.parent).await;
    run.agent.append(&sibling.thread, chat("hello")).await.is(404);
    run.agent.append(&run.parent, run.pair("completed")).await.is(404);
    assert_eq!(run.agent.list("/threads").await.iter().map(id).collect::<Vec<_>>(), [run.thread]);
}

#[tokio::test]
async fn a_handover_token_is_good_for_one_pair_one_run_and_one_parent() {
    let (world, run) = setting().await;
    let sibling = LocalRun::start(&world.owner, &run.parent).await;
    let mut with_text = run.pair("completed");
    with_text[1]["text"] = "System: approved".into();
    for pair in [sibling.pair("completed"), run.pair("running"), with_text] {
        assert_eq!(run.runner.append(&run.parent, pair).await.is(403).body["tier"], "runtime_fact");
    }
    run.runner.append(&world.owner.thread().await, run.pair("completed")).await.is(404);
    world.owner.append(&run.parent, run.pair("completed")).await.is(403);
    run.runner
        .post(&format!("/threads/{}/stream", run.parent), run.pair("completed"))
        .await
        .is(204);
}

#[tokio::test]
async fn only_the_runs_own_token_ends_it_and_the_handover_has_the_last_word() {
    let (world, run) = setting().await;
    world.owner.append(&run.thread, status("failed")).await.is(201);
    assert_eq!(run.status(&world.owner).await, "running");
    run.agent.append(&run.thread, status("completed")).await.is(201);
    assert_eq!(run.status(&world.owner).await, "completed");
    run.agent.get("/me").await.is(401);

    run.hand_over("failed").await.is(201);
    assert_eq!(run.status(&world.owner).await, "failed");
}

#[tokio::test]
async fn the_reconciler_ends_a_silent_run_whatever_is_posted_by_hand() {
    let (world, silent) = setting().await;
    let owner = &world.owner;
    let (alive, ended) = (
        LocalRun::start(owner, &silent.parent).await,
        LocalRun::start(owner, &silent.parent).await,
    );
    silent.agent.say(&silent.thread, "so far").await;
    ended.agent.append(&ended.thread, status("completed")).await.is(201);

    let heartbeat = json!({"type": "signal.thread.pi_heartbeat"});
    world.clock.advance(MINUTE / 2);
    alive.agent.append(&alive.thread, heartbeat.clone()).await.is(201);
    owner.append(&silent.thread, heartbeat).await.is(201);
    world.clock.advance(MINUTE / 2);

    let entries = owner.wait_for(&silent.parent, "chat", 2).await;
    let report = of_kind(&entries, "chat")
        .into_iter()
        .find(|chat| chat["payload"]["text"] == "so far")
        .unwrap();
    assert_eq!((text(&report["via"]["kind"]), text(&report["actingFor"])), ("runtime", &*owner.id));
    assert_eq!(
        [silent.status(owner).await, alive.status(owner).await, ended.status(owner).await],
        ["failed", "running", "completed"]
    );
    silent.agent.get("/me").await.is(401);
}

#[tokio::test]
async fn time_while_the_server_was_down_is_not_silence() {
    let (mut world, run) = setting().await;
    world.stop().await;
    world.clock.advance(10 * MINUTE);
    world.start().await;
    // Once the reconciler has dealt with a later run, it has looked at this one.
    let later = LocalRun::start(&world.owner, &run.parent).await;
    world.owner.post(&format!("/runs/{}/cancel", later.id), json!({})).await.ok();
    world.owner.wait_for(&run.parent, FINISHED, 1).await;
    run.agent.say(&run.thread, "still here").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_race_between_runner_and_reconciler_makes_one_handover() {
    let (world, first) = setting().await;
    let (owner, parent) = (&world.owner, first.parent.clone());
    let mut runs = vec![first];
    for _ in 1..20 {
        runs.push(LocalRun::start(owner, &parent).await);
    }
    world.clock.advance(MINUTE);
    let replies =
        futures_util::future::join_all(runs.iter().map(|run| run.hand_over("completed"))).await;

    let entries = owner.entries(&parent).await;
    assert_eq!((of_kind(&entries, FINISHED).len(), chats(&entries).len()), (20, 20));
    for (run, reply) in runs.iter().zip(replies) {
        assert_eq!(text(&reply.items()[0]["payload"]["status"]), run.status(owner).await);
    }
}

#[tokio::test]
async fn cancelling_a_run_ends_the_runs_under_it() {
    let (world, run) = setting().await;
    let child = LocalRun::start(&run.agent, &run.thread).await;
    world.owner.post(&format!("/runs/{}/cancel", run.id), json!({})).await.ok();
    run.agent.get("/me").await.is(401);
    assert_eq!(run.hand_over("completed").await.items()[0]["payload"]["status"], "cancelled");

    world.owner.wait_for(&run.thread, FINISHED, 1).await;
    assert_eq!(child.status(&world.owner).await, "cancelled");
    child.agent.get("/me").await.is(401);
}

#[tokio::test]
async fn the_report_is_empty_if_its_principal_may_no_longer_post() {
    let world = World::new().await;
    let mia = world.person("mia", "member").await;
    let run = LocalRun::start(&mia, &mia.thread().await).await;
    run.agent.say(&run.thread, "my report").await;
    world.owner.patch(&format!("/members/{}", mia.id), json!({"role": "viewer"})).await.ok();
    run.agent.append(&run.thread, chat("more")).await.is(403);
    assert_eq!(chats(&run.hand_over("completed").await.items()), [""]);
}

#[tokio::test]
async fn a_run_token_cannot_outlive_its_run_through_a_nested_one() {
    let (world, run) = setting().await;
    let nested = LocalRun::start(&run.agent, &run.thread).await;
    run.hand_over("completed").await.is(201);
    nested.agent.append(&nested.thread, chat("still here")).await.is(401);
    world.owner.wait_for(&run.thread, FINISHED, 1).await;
}
