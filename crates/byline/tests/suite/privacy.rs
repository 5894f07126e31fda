use byline_types::time::HOUR;

use crate::harness::*;

#[tokio::test]
async fn a_private_thread_is_absent_for_everyone_else_whatever_their_role() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let thread = mia.private_thread().await;
    let entry = mia.say(&thread, "salaries").await;
    let run = LocalRun::start(&mia, &thread).await;

    let absent = owner.get(&format!("/threads/thr_{:032}", 0)).await.is(404).body;
    let paths = [
        ("threads", &thread),
        ("threads", &run.thread),
        ("runs", &run.id),
        ("entries", &id(&entry)),
    ];
    for (noun, hidden) in paths {
        assert_eq!(owner.get(&format!("/{noun}/{hidden}")).await.body, absent);
    }
    assert!(owner.list("/threads").await.is_empty() && owner.list("/runs").await.is_empty());
    let log = owner.get("/stream").await.ok().to_string();
    assert!(
        !log.contains(&thread) && !log.contains("Hiring") && !log.contains("salaries"),
        "{log}"
    );
}

#[tokio::test]
async fn a_grant_opens_a_thread_and_its_children_up_to_the_holders_role() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.private_thread().await);
    let child = LocalRun::start(owner, &thread).await.thread;
    let (mia, vic) = (world.person("mia", "member").await, world.person("vic", "viewer").await);
    mia.get(&format!("/threads/{child}")).await.is(404);

    owner.grant(&thread, &mia, "viewer").await;
    mia.get(&format!("/threads/{child}")).await.is(200);
    mia.append(&child, chat("hello")).await.is(403);
    mia.post("/grants", json!({"resourceId": thread, "principalId": mia.id, "level": "editor"}))
        .await
        .is(403);
    owner.grant(&thread, &mia, "editor").await;
    mia.say(&child, "hello").await;

    owner.grant(&thread, &vic, "editor").await;
    vic.append(&thread, chat("hello")).await.is(403);
}

#[tokio::test]
async fn an_expiring_grant_cannot_be_outlived_or_passed_on_for_longer() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.private_thread().await);
    let mia = world.person("mia", "member").await;
    let mut grant = json!({"resourceId": thread, "principalId": mia.id, "level": "editor", "expiresAt": world.after(HOUR)});
    owner.post("/grants", grant.clone()).await.is(201);
    mia.say(&thread, "in time").await;
    grant["expiresAt"] = Value::Null;
    mia.post("/grants", grant).await.is(403);

    let mut reader = mia.events(&format!("/threads/{thread}/stream?offset=now&live=sse")).await;
    world.clock.advance(HOUR);
    owner.say(&thread, "after").await;
    assert_eq!(reader.entries().await, None);
    mia.append(&thread, chat("late")).await.is(404);
}

#[tokio::test]
async fn no_later_entry_reaches_a_reader_whose_grant_was_revoked() {
    let world = World::new().await;
    let (owner, thread, open) =
        (&world.owner, world.owner.private_thread().await, world.owner.thread().await);
    let mia = world.person("mia", "member").await;
    let grant = owner.grant(&thread, &mia, "viewer").await;
    let mut of_thread = mia.events(&format!("/threads/{thread}/stream?offset=now&live=sse")).await;
    let mut of_workspace = mia.events("/stream?offset=now&live=sse").await;
    owner.say(&thread, "before").await;
    for reader in [&mut of_thread, &mut of_workspace] {
        assert_eq!(chats(&reader.entries().await.unwrap()), ["before"]);
    }

    owner.delete(&format!("/grants/{grant}")).await.is(204);
    owner.say(&thread, "after").await;
    owner.say(&open, "in the open").await;
    assert_eq!(of_thread.entries().await, None);
    assert_eq!(chats(&of_workspace.entries().await.unwrap()), ["in the open"]);
}

#[tokio::test]
async fn an_owners_takeover_is_announced_in_the_thread() {
    let world = World::new().await;
    let mia = world.person("mia", "member").await;
    let thread = mia.private_thread().await;
    world.owner.post("/access/takeover", json!({"resourceId": thread})).await.is(201);
    world.owner.say(&thread, "I am here now").await;
    let entries = mia.entries(&thread).await;
    assert_eq!(of_kind(&entries, "signal.access.taken_over")[0]["authorId"], world.owner.id);
}

#[tokio::test]
async fn changing_a_bots_threads_keeps_those_that_one_cannot_see() {
    let world = World::new().await;
    let mia = world.person("mia", "member").await;
    let (private, open) = (mia.private_thread().await, world.owner.thread().await);
    let bot = mia.outside_bot(json!({"name": "helper", "threadIds": [private]})).await;
    let path = format!("/bots/{}", bot.id);

    world.owner.patch(&path, json!({"threadIds": [open]})).await.ok();

    assert_eq!(mia.get(&path).await.ok()["threadIds"], json!([open, private]));
}
