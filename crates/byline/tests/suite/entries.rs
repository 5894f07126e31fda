use crate::harness::*;

#[tokio::test]
async fn each_entry_is_stamped_from_its_credential() {
    let world = World::new().await;
    let thread = world.owner.thread().await;
    let browser = world.browser("mia", "member").await;
    let bot = browser.outside_bot(json!({"name": "scribe"})).await;

    for (user, via) in [(&world.owner, "key"), (&browser, "session"), (&bot, "key")] {
        let entry = user.say(&thread, "hello").await;
        assert_eq!((text(&entry["authorId"]), text(&entry["via"]["kind"])), (&*user.id, via));
        let fields: Vec<_> = entry.as_object().unwrap().keys().collect();
        assert_eq!(fields, ["id", "seq", "ts", "threadId", "authorId", "via", "payload"]);
        assert_eq!(world.owner.get(&format!("/entries/{}", id(&entry))).await.ok(), entry);
    }
}

#[tokio::test]
async fn a_supplied_stamp_is_refused_not_corrected() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    for field in ["authorId", "actingFor", "via"] {
        for kind in ["chat", "pi.assistant"] {
            let payload = json!({"type": kind, "text": "hi", field: owner.id});
            owner.append(&thread, payload).await.problem(400, "stamp_supplied");
        }
    }
    owner
        .post(&format!("/threads/{thread}/entries?authorId={}", owner.id), chat("hi"))
        .await
        .is(400);
    assert!(owner.entries(&thread).await.is_empty());
}

#[tokio::test]
async fn a_batch_with_one_bad_entry_stores_nothing_and_leaves_no_gap() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let before = owner.say(&thread, "before").await;
    let elsewhere = owner.say(&owner.thread().await, "elsewhere").await;

    owner.append(&thread, json!([chat("a"), {"type": "signal.dispatch.started"}])).await.is(403);
    let stray = json!({"type": "chat", "text": "b", "replyTo": elsewhere["id"]});
    owner.append(&thread, json!([chat("a"), stray])).await.is(400);

    let reply = json!({"type": "chat", "text": "after", "replyTo": before["id"]});
    let after = owner.append(&thread, reply).await.items();
    assert_eq!(after[0]["seq"], elsewhere["seq"].as_i64().unwrap() + 1);
    assert_eq!(chats(&owner.entries(&thread).await), ["before", "after"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn failed_writes_do_not_disturb_those_that_share_their_commit() {
    let world = World::new().await;
    let thread = world.owner.thread().await;
    let stray = json!({"type": "chat", "text": "bad", "replyTo": format!("ent_{:032}", 0)});
    let writes = (0..120).map(|n| {
        let batch =
            json!([chat(&n.to_string()), if n % 3 == 0 { stray.clone() } else { chat("good") }]);
        world.owner.append(&thread, batch)
    });
    let replies = futures_util::future::join_all(writes).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 400).count(), 40);

    let entries = world.owner.entries(&thread).await;
    assert_eq!(entries.len(), 160);
    assert!(
        chats(&entries)
            .chunks(2)
            .all(|pair| pair[0].parse::<u8>().unwrap() % 3 != 0 && pair[1] == "good")
    );
    assert!(world.operator().await.verify("main", Vec::new()).await.unwrap().is_ok());
}

#[tokio::test]
async fn entries_come_in_pages_from_either_end() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let texts: Vec<_> = (0..200).map(|n| n.to_string()).collect();
    owner.append(&thread, texts.iter().map(|text| chat(text)).collect()).await.is(201);

    let path = format!("/threads/{thread}/entries");
    let first = owner.get(&path).await.ok();
    let second = owner.get(&format!("{path}?after={}", text(&first["next"]))).await.ok();
    assert_eq!((first["items"].as_array().unwrap().len(), &second["next"]), (100, &Value::Null));
    assert_eq!(chats(&owner.list(&format!("{path}?limit=7")).await), texts);
    let newest = owner.list(&format!("{path}?order=newest&limit=30")).await;
    assert!(chats(&newest).iter().eq(texts.iter().rev()));
}

#[tokio::test]
async fn large_entries_shorten_a_page_and_none_is_lost() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    owner.append(&thread, json!(vec![chat(&"x".repeat(1_000_000)); 7])).await.is(201);
    assert_eq!(owner.get(&format!("/threads/{thread}/entries")).await.items().len(), 5);
    assert_eq!(owner.entries(&thread).await.len(), 7);
}

#[tokio::test]
async fn text_and_numbers_come_back_exactly() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let payload = json!({"type": "pi.x", "text": "'; --\r\n\u{2028}😀\\u0000 ?", "n": [u64::MAX, 0.1, -1e300]});
    owner.append(&thread, payload.clone()).await.is(201);
    assert_eq!(owner.entries(&thread).await[0]["payload"], payload);
}

#[tokio::test]
async fn the_openapi_document_is_the_one_that_was_reviewed() {
    let mut document = World::new().await.stranger().get("//api/v1/openapi.json").await.ok();
    document["info"]["version"] = "any".into();
    insta::assert_snapshot!("openapi", serde_json::to_string_pretty(&document).unwrap());
}
