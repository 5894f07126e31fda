use byline_types::time::HOUR;

use crate::harness::*;

#[tokio::test]
async fn refusals_are_counted_and_sit_among_the_writes() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let vic = world.person("vic", "viewer").await;
    world.clock.advance(HOUR - world.clock.now().since(world.clock.now().floor(HOUR)));
    let start = world.after(std::time::Duration::ZERO);
    for _ in 0..3 {
        vic.append(&thread, chat("hello")).await.is(403);
    }
    owner.say(&thread, "hello").await;
    owner.delete(&format!("/keys/{}", vic.key_id)).await.ok();
    vic.get("/me").await.is(401);

    let brief = |items: Vec<Value>| {
        items
            .iter()
            .map(|item| json!([item["action"], item["policy"], item["count"]]))
            .collect::<Vec<_>>()
    };
    let expected = [
        json!(["post_message", "default_deny", 3]),
        json!(["post_message", null, 1]),
        json!(["revoke_key", null, 1]),
        json!(["enter", "credential_ended", 1]),
    ];
    assert_eq!(
        brief(owner.list(&format!("/audit?since={start}&order=oldest&limit=1")).await),
        expected
    );
    assert!(
        brief(owner.list(&format!("/audit?since={start}&limit=1")).await)
            .iter()
            .eq(expected.iter().rev())
    );
    assert_eq!(
        brief(owner.list(&format!("/audit?action=post_message&principalId={}", vic.id)).await),
        expected[..1]
    );
    assert_eq!(
        brief(
            owner.list(&format!("/audit?resourceId={thread}&outcome=allowed&since={start}")).await
        ),
        expected[1..2]
    );
}

#[tokio::test]
async fn the_audit_view_shows_that_something_private_happened_and_not_what() {
    let world = World::new().await;
    let mia = world.person("mia", "member").await;
    let thread = mia.private_thread().await;
    mia.append(&thread, json!([chat("salaries"), {"type": "pi.salaries"}])).await.ok();
    mia.private_doc("salaries").await;
    let items = world.owner.list(&format!("/audit?principalId={}", mia.id)).await;
    assert_eq!(items.iter().filter(|item| item["threadId"] == thread).count(), 2);
    let all = json!(items).to_string();
    assert!(!all.contains("salaries") && !all.contains("Hiring") && !all.contains("Pay"), "{all}");
}

#[tokio::test]
async fn an_export_is_whole_and_no_cell_is_a_formula() {
    let world = World::new().await;
    let owner = &world.owner;
    let title = "=1+1;=cmd|' /C calc'!A0, @SUM(1);\"+2";
    let thread = id(&owner.post("/threads", json!({"title": title})).await.ok());
    owner.append(&thread, json!(vec![chat("x"); 1000])).await.ok();

    let lines = text(&owner.get("/audit/export").await.ok()).to_owned();
    let items: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(items, owner.list("/audit?order=oldest&limit=1000").await);

    let csv = text(&owner.get("/audit/export?format=csv").await.ok()).to_owned();
    let rows: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), items.len());
    assert!(rows.iter().any(|row| {
        serde_json::from_str::<Value>(&row[15]).is_ok_and(|fact| fact["title"] == title)
    }));
    for piece in csv.split([',', ';', '\n']) {
        assert!(!piece.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']), "{piece}");
    }
}

#[tokio::test]
async fn a_redacted_payload_is_gone_and_the_chain_still_holds() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let poster = owner.with_header("idempotency-key", "one");
    let mut entry = poster.say(&thread, "password swordfish").await;
    let stream = format!("/threads/{thread}/stream");
    let cached = owner.with_header("if-none-match", owner.get(&stream).await.header("etag"));
    assert_eq!(owner.list("/search?q=swordfish").await.len(), 1);

    let redact = |id: String| async move {
        owner.post(&format!("/entries/{id}/redact"), json!({"reason": "A secret"})).await
    };
    entry["payload"] = json!({"type": "redacted"});
    assert_eq!(redact(id(&entry)).await.ok(), entry);
    let entries = cached.get(&stream).await.is(200).items();
    assert_eq!(entries[0], entry);
    assert_eq!(
        json!([entries[1]["resourceId"], entries[1]["authorId"]]),
        json!([entry["id"], owner.id])
    );
    assert_eq!(poster.say(&thread, "password swordfish").await, entry);
    assert!(owner.list("/search?q=swordfish").await.is_empty());

    redact(id(&entry)).await.ok();
    redact(id(&entries[1])).await.problem(409, "not_redactable");
    world.place.run(&["admin", "verify"]).await.ok();
}

#[tokio::test]
async fn erasing_a_payload_without_logging_it_breaks_the_chain() {
    let mut world = World::new().await;
    let entry = world.owner.say(&world.owner.thread().await, "awkward").await;
    world.owner.post(&format!("/entries/{}/redact", id(&entry)), json!({})).await.ok();
    world.stop().await;
    let seq = &entry["seq"];
    world.place.sql(&format!("DELETE FROM entries WHERE seq > {seq}"));
    world.place.sql(&format!(
        "UPDATE workspaces SET seq = {seq}, hash = (SELECT hash FROM entries WHERE seq = {seq})"
    ));
    world.place.run(&["admin", "verify"]).await.fails(1, "records no redaction");
}

#[tokio::test]
async fn each_entry_of_a_mixed_batch_is_audited_under_its_own_action() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let output = json!({"type": "pi.output", "text": "b"});
    owner.append(&thread, json!([chat("a"), output, chat("c")])).await.ok();

    let items = owner.list(&format!("/audit?resourceId={thread}&order=oldest")).await;
    let actions: Vec<_> = items.iter().map(|item| text(&item["action"])).collect();
    assert_eq!(actions, ["create_thread", "post_message", "record", "post_message"]);
}

#[tokio::test]
async fn reaching_for_anothers_secret_is_answered_as_absent_and_audited() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let secret =
        id(&mia.post("/secrets", json!({"name": "KEY", "value": "a long value"})).await.ok());

    owner.delete(&format!("/secrets/{secret}")).await.problem(404, "not_found");

    assert_eq!(owner.list("/audit?outcome=refused").await[0]["policy"], "own_secrets");
    assert_eq!(mia.list("/secrets").await.len(), 1);
}

#[tokio::test]
async fn an_admins_run_token_redacts_nothing_in_its_own_thread() {
    let world = World::new().await;
    let run = LocalRun::start(&world.owner, &world.owner.thread().await).await;
    let entry = id(&world.owner.say(&run.thread, "keep this").await);

    let refusal = run.agent.post(&format!("/entries/{entry}/redact"), json!({})).await;

    assert_eq!(refusal.problem(403, "forbidden")["policy"], "work_changes_no_access");
}
