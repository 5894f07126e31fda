use std::collections::HashSet;

use reqwest::Method;

use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn kill_9_under_64_writers_loses_no_acknowledged_entry() {
    let mut installation = Installation::new().await;
    let owner = installation.owner.clone();
    let thread = owner.thread().await;
    let path = format!("/threads/{thread}/entries");
    let write_until_it_dies = async |writer| {
        let mut acknowledged = Vec::new();
        loop {
            let text = format!("{writer}.{}", acknowledged.len());
            let Ok(reply) = owner.request(Method::POST, &path).json(&chat(&text)).send().await
            else {
                return acknowledged;
            };
            assert_eq!(reply.status(), 201);
            acknowledged.push(text);
        }
    };
    let killing = async {
        owner.wait_for(&thread, "chat", 1000).await;
        installation.kill().await;
    };
    let (acknowledged, ()) =
        tokio::join!(futures_util::future::join_all((0..64).map(write_until_it_dies)), killing);

    installation.start().await;
    let entries = owner.entries(&thread).await;
    let stored: HashSet<_> = chats(&entries).into_iter().collect();
    assert_eq!(stored.len(), entries.len());
    assert!(acknowledged.concat().len() > 900);
    assert!(acknowledged.concat().iter().all(|text| stored.contains(text.as_str())));
    installation.place.run(&["admin", "verify"]).await.ok();
}

#[tokio::test]
async fn sigterm_ends_live_readers_and_the_log_holds_no_credential() {
    let mut installation = Installation::new().await;
    let owner = &installation.owner;
    let invite = owner.post("/invites", json!({})).await.ok();
    let browser = User::stranger(&owner.url, "main").join(text(&invite["code"]), "mia").await;
    browser.get("/invites").await.is(403);
    assert!(text(&owner.get("//metrics").await.ok()).contains("byline_refusals_total 1"));
    let mut reader = owner.events("/stream?offset=now&live=sse").await;

    let pid =
        rustix::process::Pid::from_raw(installation.server.id().unwrap().cast_signed()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
    assert_eq!(reader.entries().await, None);
    assert!(installation.server.wait().await.unwrap().success());

    let log = installation.log();
    assert!(
        log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok())
            && log.contains("LIST_INVITES")
    );
    for secret in [&owner.token, &browser.token, text(&invite["code"]), PASSWORD] {
        assert!(!log.contains(secret));
    }
}
