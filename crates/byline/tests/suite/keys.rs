use byline_types::time::{DAY, HOUR};

use crate::harness::*;

#[tokio::test]
async fn a_key_cannot_mint_a_wider_one() {
    let world = World::new().await;
    let (a, b) = (world.owner.thread().await, world.owner.thread().await);
    let (soon, later) = (world.after(HOUR), world.after(DAY));
    let narrow =
        world.owner.with_new_key(json!({"expiresAt": soon, "scope": {"threadIds": [a]}})).await;
    let cases = [
        (json!({"expiresAt": soon, "scope": {"threadIds": [a], "readOnly": true}}), 201),
        (json!({"expiresAt": soon, "scope": {"threadIds": [a, b]}}), 403),
        (json!({"expiresAt": soon}), 403),
        (json!({"expiresAt": later, "scope": {"threadIds": [a]}}), 403),
        (json!({"scope": {"threadIds": [a]}}), 403),
    ];
    for (mut new, status) in cases {
        new["name"] = "k".into();
        narrow.post("/keys", new).await.is(status);
    }
}

#[tokio::test]
async fn a_scoped_key_sees_its_threads_and_their_children_only() {
    let world = World::new().await;
    let (owner, mine) = (&world.owner, world.owner.thread().await);
    owner.say(&owner.thread().await, "elsewhere").await;
    let child = LocalRun::start(owner, &mine).await.thread;
    let scoped = owner.with_new_key(json!({"scope": {"threadIds": [mine]}})).await;
    scoped.say(&child, "here").await;

    assert_eq!(
        scoped.list("/threads?limit=1").await.iter().map(id).collect::<Vec<_>>(),
        [mine, child]
    );
    assert_eq!(chats(&scoped.get("/stream").await.items()), ["here"]);
}

#[tokio::test]
async fn an_expiry_binds_though_the_decision_was_cached() {
    let world = World::new().await;
    let thread = world.owner.thread().await;
    let brief = world.owner.with_new_key(json!({"expiresAt": world.after(HOUR)})).await;
    brief.say(&thread, "in time").await;
    world.clock.advance(HOUR);
    let problem = brief.append(&thread, chat("late")).await.problem(401, "unauthenticated");
    assert!(text(&problem["detail"]).contains("expired"));
}

#[tokio::test]
async fn revoking_a_key_ends_all_that_derives_from_it() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let leaked = owner.with_new_key(json!({})).await;
    let grandchild = leaked.with_new_key(json!({})).await.with_new_key(json!({})).await;
    let bot = leaked.outside_bot(json!({"name": "scribe"})).await;
    let run = LocalRun::start(&grandchild, &thread).await;
    leaked.post("/invites", json!({})).await.ok();

    owner.delete(&format!("/keys/{}", leaked.key_id)).await.is(204);
    for ended in [&leaked, &grandchild, &bot, &run.agent] {
        ended.get("/me").await.is(401);
    }
    assert!(owner.list("/invites").await.is_empty());
    assert_eq!(run.status(owner).await, "cancelled");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_write_lands_after_its_keys_revocation() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let doomed = owner.with_new_key(json!({})).await;
    let writers = (0..8)
        .map(|_| async { while doomed.append(&thread, chat("again")).await.status == 201 {} });
    let revoking = async {
        owner.wait_for(&thread, "chat", 40).await;
        owner.delete(&format!("/keys/{}", doomed.key_id)).await.ok();
    };
    tokio::join!(futures_util::future::join_all(writers), revoking);

    let log = owner.get("/stream").await.items();
    assert_eq!(log.last().unwrap()["payload"]["type"], "signal.key.revoked");
}

#[tokio::test]
async fn a_revocation_on_another_node_binds_this_ones_cache() {
    let world = World::new().await;
    let thread = world.owner.thread().await;
    let doomed = world.owner.with_new_key(json!({})).await;
    doomed.say(&thread, "cached").await;

    let node = world.operator().await.workspaces;
    let caller = node
        .authenticate("main", byline_workspace::Presented::Bearer(&world.owner.token))
        .await
        .unwrap();
    let key = doomed.key_id.parse().unwrap();
    node.write(&caller, move |op| {
        byline_workspace::oversight::revocation::revoke_key(op, key, Default::default())
    })
    .await
    .unwrap();
    doomed.append(&thread, chat("late")).await.is(401);
}
