use byline_types::time::DAY;

use crate::harness::*;

#[tokio::test]
async fn a_repeat_gets_the_first_answer_across_a_restart_and_for_a_day() {
    let mut world = World::new().await;
    let thread = world.owner.thread().await;
    let retrying = world.owner.with_header("idempotency-key", "one");
    let first = retrying.append(&thread, json!([chat("a"), chat("b")])).await.is(201).body;
    world.restart().await;
    assert_eq!(retrying.append(&thread, json!([chat("a"), chat("b")])).await.is(201).body, first);
    retrying.append(&thread, chat("other")).await.problem(409, "idempotency_key_reused");

    world.clock.advance(DAY);
    retrying.append(&thread, chat("other")).await.is(201);
    assert_eq!(chats(&world.owner.entries(&thread).await), ["a", "b", "other"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn repeats_that_arrive_together_make_one_thing() {
    let world = World::new().await;
    let retrying = world.owner.with_header("idempotency-key", "one");
    let threads = futures_util::future::join_all((0..16).map(|_| retrying.thread())).await;
    assert!(threads.iter().all(|thread| *thread == threads[0]));
    assert_eq!(world.owner.list("/threads").await.len(), 1);
}

#[tokio::test]
async fn a_key_is_scoped_to_its_credential_and_authorized_again() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let thread = owner.private_thread().await;
    let grant = owner.grant(&thread, &mia, "editor").await;
    let mia = mia.with_header("idempotency-key", "one");
    mia.say(&thread, "hello").await;
    assert_eq!(
        owner.with_header("idempotency-key", "one").say(&thread, "hello").await["authorId"],
        owner.id
    );

    owner.delete(&format!("/grants/{grant}")).await.ok();
    mia.append(&thread, chat("hello")).await.is(404);
}

#[tokio::test]
async fn a_secret_is_never_stored_for_a_repeat() {
    let world = World::new().await;
    let run = json!({"kind": "local", "parentThreadId": world.owner.thread().await, "title": "t"});
    let cases = [
        ("/keys", json!({"name": "k"}), ["key", "key"]),
        ("/invites", json!({}), ["code", "url"]),
        ("/runs", run, ["token", "handoverToken"]),
    ];
    for (path, body, secrets) in cases {
        let retrying = world.owner.with_header("idempotency-key", path);
        let (first, repeat) =
            (retrying.post(path, body.clone()).await.ok(), retrying.post(path, body).await.ok());
        assert_eq!(repeat["id"], first["id"]);
        assert!(world.place.holds(&id(&first)));
        for field in secrets {
            assert!(repeat[field].is_null() && !world.place.holds(text(&first[field])), "{field}");
        }
    }
}
