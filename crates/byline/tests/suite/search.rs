use reqwest::Method;

use crate::harness::*;

async fn found(user: &User, query: &str) -> Vec<String> {
    let hits = Reply::to(user.request(Method::GET, "/search").query(&[("q", query)])).await.items();
    hits.iter()
        .map(|hit| {
            format!("{} {}: {}", text(&hit["kind"]), text(&hit["title"]), text(&hit["snippet"]))
        })
        .collect()
}

#[tokio::test]
async fn search_finds_what_things_say_now() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    owner.say(&thread, "The Café deploys on Friday, 東京 time").await;
    let doc = owner.doc("Deployment: Monday").await;
    let message = "message Launch: The Café deploys on Friday, 東京 time";
    assert_eq!(found(owner, "deploy").await, ["artifact Runbook: Deployment: Monday", message]);
    for query in ["friday CAFE", "東京", "\"deploys\" -friday*"] {
        assert_eq!(found(owner, query).await, [message]);
    }

    owner.edit(&doc, 1, "Rollout: Tuesday").await.ok();
    owner.patch(&format!("/threads/{thread}"), json!({"title": "Rollout"})).await.ok();
    assert_eq!(
        found(owner, "rollout").await,
        ["thread Rollout: ", "artifact Runbook: Rollout: Tuesday"]
    );
    owner.post(&format!("/artifacts/{doc}/archive"), json!({})).await.ok();
    for query in ["monday", "launch", "tuesday", "cafe monday"] {
        assert!(found(owner, query).await.is_empty(), "{query}");
    }
}

#[tokio::test]
async fn search_shows_only_what_the_caller_may_read() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let (open, private) = (owner.thread().await, mia.private_thread().await);
    owner.append(&open, json!([chat("budget one"), chat("budget two")])).await.ok();
    mia.append(&private, json!(vec![chat("budget secret"); 300])).await.ok();
    mia.private_doc("budget secret").await;
    let other = world.workspace("other").await;
    other.say(&other.thread().await, "budget elsewhere").await;

    assert_eq!(mia.list("/search?q=budget").await.len(), 303);
    assert_eq!(owner.list("/search?q=budget&limit=1").await.len(), 2);
    assert_eq!(owner.get("/search?q=secret").await.ok(), json!({"items": [], "next": null}));
    assert_eq!(found(&other, "budget").await, ["message Launch: budget elsewhere"]);
    assert!(
        owner
            .list(&format!("/search?q=budget&since={}", world.after(byline_types::time::HOUR)))
            .await
            .is_empty()
    );
}

#[tokio::test]
async fn any_text_is_a_valid_query_and_any_document_is_indexed() {
    let world = World::new().await;
    let words: Vec<_> = (0..12_000).map(|n| format!("w{n}x")).collect();
    world.owner.doc(&format!("{} {}", words.join(" "), "z".repeat(5000))).await;
    assert_eq!(found(&world.owner, "w0x w9999x").await.len(), 1);
    for query in [
        "",
        " ",
        "\"",
        "'",
        "a AND",
        "NEAR(a b)",
        "a:b & !c | (",
        "*",
        "\\",
        "%",
        "😀",
        &"a ".repeat(5000),
    ] {
        assert!(found(&world.owner, query).await.is_empty(), "{query}");
    }
}

#[tokio::test]
async fn every_word_of_a_long_query_counts() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let words: Vec<_> = (0..20).map(|number| format!("word{number}x")).collect();
    owner.say(&thread, &words[..19].join(" ")).await;
    let whole = owner.say(&thread, &words.join(" ")).await;

    let hits = owner.list(&format!("/search?q={}", words.join("+"))).await;
    assert_eq!(hits.iter().map(|hit| &hit["entryId"]).collect::<Vec<_>>(), [&whole["id"]]);
}
