use std::time::Duration;

use reqwest::Method;

use crate::harness::*;

const OFFSET: &str = "stream-next-offset";

async fn setting() -> (World, String, String) {
    let world = World::new().await;
    let thread = world.owner.thread().await;
    let stream = format!("/threads/{thread}/stream");
    (world, thread, stream)
}

fn producer(user: &User, epoch: u32, seq: u32) -> User {
    let user =
        user.with_header("producer-id", "p").with_header("producer-epoch", &epoch.to_string());
    user.with_header("producer-seq", &seq.to_string())
}

#[tokio::test]
async fn a_reader_resumes_after_a_restart_with_each_entry_once() {
    let (mut world, thread, stream) = setting().await;
    let owner = world.owner.clone();
    let appended =
        owner.post(&stream, (1..=5).map(|n| chat(&n.to_string())).collect()).await.is(204);
    let read = owner.get(&stream).await;
    let head = Reply::to(owner.request(Method::HEAD, &stream)).await;
    assert_eq!([read.header(OFFSET), head.header(OFFSET)], [appended.header(OFFSET); 2]);
    assert_eq!(read.header("stream-up-to-date"), "true");

    world.restart().await;
    for text in ["6", "7", "8"] {
        owner.say(&thread, text).await;
    }
    let offset = read.header(OFFSET);
    assert_eq!(
        chats(&owner.get(&format!("{stream}?offset={offset}")).await.items()),
        ["6", "7", "8"]
    );
    let mut events = owner
        .with_header("last-event-id", offset)
        .events(&format!("{stream}?offset=-1&live=sse"))
        .await;
    assert_eq!(chats(&events.entries().await.unwrap()), ["6", "7", "8"]);
}

#[tokio::test]
async fn a_long_poll_waits_for_an_entry_or_ends_empty() {
    let (world, thread, stream) = setting().await;
    let poll = format!("{stream}?live=long-poll&offset=-1");
    let waiting = world.owner.get(&poll);
    let time_passes = async {
        loop {
            world.owner.get("/me").await.ok();
            world.clock.advance(Duration::from_secs(5));
        }
    };
    let empty =
        tokio::select! { reply = waiting => reply.is(204), () = time_passes => unreachable!() };
    assert!(
        empty.header("stream-up-to-date") == "true" && !empty.header("stream-cursor").is_empty()
    );

    let (reply, _) = tokio::join!(world.owner.get(&poll), world.owner.say(&thread, "now"));
    assert_eq!(chats(&reply.items()), ["now"]);
}

#[tokio::test]
async fn a_quiet_sse_stream_is_unbuffered_and_kept_alive() {
    let (world, _, stream) = setting().await;
    let mut events = world.owner.events(&format!("{stream}?offset=now&live=sse")).await;
    assert_eq!(events.response.headers()["x-accel-buffering"], "no");
    let (name, control) = events.next().await.unwrap();
    assert_eq!((&*name, &control["upToDate"]), ("control", &json!(true)));
    world.clock.advance(Duration::from_secs(15));
    assert_eq!(events.next().await, Some((String::new(), Value::Null)));
}

#[tokio::test(flavor = "multi_thread")]
async fn live_readers_all_see_the_logs_own_order() {
    let (world, thread, _) = setting().await;
    let owner = &world.owner;
    let writers = (0..8).map(|_| async {
        for _ in 0..25 {
            owner.say(&thread, "again").await;
        }
    });
    let readers =
        futures_util::future::join_all((0..8).map(|_| owner.wait_for(&thread, "chat", 200)));
    let (seen, _) = tokio::join!(readers, futures_util::future::join_all(writers));
    let log = owner.entries(&thread).await;
    assert!(seen.iter().all(|entries| *entries == log));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_stalls_holds_up_no_writer_and_misses_nothing() {
    let (world, thread, stream) = setting().await;
    let mut stalled = world.owner.events(&format!("{stream}?offset=-1&live=sse")).await;
    // Far more than the sockets between them can hold.
    for _ in 0..60 {
        world.owner.post(&stream, chat(&"x".repeat(200_000))).await.is(204);
    }
    world.owner.say(&thread, "last").await;

    let mut received = Vec::new();
    while chats(&received).last() != Some(&"last") {
        received.extend(stalled.entries().await.unwrap());
    }
    assert_eq!(received.len(), 61);
}

#[tokio::test]
async fn a_write_by_another_process_reaches_live_readers() {
    let world = World::new().await;
    let mut events = world.owner.events("/stream?offset=now&live=sse").await;
    world
        .operator()
        .await
        .reset_password(("main", "olive"), "from outside".into(), true)
        .await
        .unwrap();
    assert_eq!(
        events.entries().await.unwrap()[0]["payload"]["type"],
        "signal.member.password_changed"
    );
}

#[tokio::test]
async fn an_etag_holds_until_the_entries_or_the_access_change() {
    let (world, thread, stream) = setting().await;
    let owner = &world.owner;
    owner.say(&thread, "one").await;
    let mut tag = owner.get(&stream).await.header("etag").to_owned();
    let unchanged = owner.with_header("if-none-match", &tag).get(&stream).await.is(304);
    assert_eq!(unchanged.header("cache-control"), "private, no-cache");

    owner.say(&thread, "two").await;
    tag = owner.with_header("if-none-match", &tag).get(&stream).await.is(200).header("etag").into();
    owner.private_thread().await;
    owner.with_header("if-none-match", &tag).get(&stream).await.is(200);
}

#[tokio::test]
async fn a_producers_repeats_are_dropped_across_a_restart() {
    let (mut world, thread, stream) = setting().await;
    let owner = world.owner.clone();
    producer(&owner, 0, 0).post(&stream, chat("a")).await.is(200);
    producer(&owner, 0, 1).post(&stream, chat("b")).await.is(200);
    world.restart().await;

    assert_eq!(
        producer(&owner, 0, 0).post(&stream, chat("a")).await.is(204).header("producer-seq"),
        "1"
    );
    assert_eq!(
        producer(&owner, 0, 5)
            .post(&stream, chat("x"))
            .await
            .is(409)
            .header("producer-expected-seq"),
        "2"
    );
    producer(&owner, 1, 1).post(&stream, chat("x")).await.is(400);
    producer(&owner, 1, 0).post(&stream, chat("c")).await.is(200);
    assert_eq!(
        producer(&owner, 0, 2).post(&stream, chat("x")).await.is(403).header("producer-epoch"),
        "1"
    );
    owner.with_header("producer-id", "p").post(&stream, chat("x")).await.is(400);
    assert_eq!(chats(&owner.entries(&thread).await), ["a", "b", "c"]);
}

#[tokio::test]
async fn one_author_cannot_fence_or_pre_empt_another() {
    let (world, thread, stream) = setting().await;
    let mia = world.person("mia", "member").await;
    producer(&mia, 9, 0).with_header("stream-seq", "z").post(&stream, chat("hers")).await.is(200);
    producer(&world.owner, 0, 0)
        .with_header("stream-seq", "a")
        .post(&stream, chat("mine"))
        .await
        .is(200);
    mia.with_header("stream-seq", "y")
        .post(&stream, chat("x"))
        .await
        .problem(409, "stream_seq_regressed");
    assert_eq!(chats(&mia.entries(&thread).await), ["hers", "mine"]);
}

#[tokio::test]
async fn a_stream_takes_only_json_and_never_closes() {
    let (world, _, stream) = setting().await;
    let request = || world.owner.request(Method::POST, &stream).body(chat("a").to_string());
    Reply::to(request()).await.is(400);
    Reply::to(request().header("content-type", "text/plain")).await.is(409);
    Reply::to(request().header("content-type", "Application/JSON; charset=utf-8")).await.is(204);
    world.owner.with_header("stream-closed", "true").post(&stream, chat("a")).await.is(405);
}
