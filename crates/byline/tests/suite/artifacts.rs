use crate::harness::*;

#[tokio::test]
async fn every_version_stays_readable_and_comparable() {
    let world = World::new().await;
    let owner = &world.owner;
    let version = |n: i64| format!("{}line {n}\r\n", "a long, steady preamble\n".repeat(1000));
    let doc = owner.doc(&version(1)).await;
    // Enough to need a second snapshot.
    for n in 2..=260 {
        assert_eq!(owner.edit(&doc, n - 1, version(n)).await.is(201).body["version"], n);
    }
    for n in [1, 2, 251, 252, 253, 260] {
        assert_eq!(
            owner.get(&format!("/artifacts/{doc}?version={n}")).await.ok()["content"],
            version(n)
        );
    }
    assert_eq!(owner.list(&format!("/artifacts/{doc}/revisions")).await.len(), 260);
    let diff = owner.get(&format!("/artifacts/{doc}/diff?from=3&to=255")).await.ok();
    assert!(text(&diff["diff"]).ends_with("-line 3\r\n+line 255\r\n"), "{diff}");
    let blame = owner.get(&format!("/artifacts/{doc}/blame")).await.items();
    assert_eq!(
        json!([blame[0]["version"], blame[1]["line"], blame[1]["version"]]),
        json!([1, 1001, 260])
    );

    owner
        .post(&format!("/artifacts/{doc}/restore"), json!({"version": 7, "baseVersion": 260}))
        .await
        .is(201);
    assert_eq!(owner.content(&doc).await, version(7));
    owner.get(&format!("/artifacts/{doc}?version=262")).await.is(400);
}

#[tokio::test]
async fn a_stale_edit_is_merged_or_answers_with_the_conflict() {
    let world = World::new().await;
    let owner = &world.owner;
    let doc = owner.doc("one\ntwo\nthree\n").await;
    owner.edit(&doc, 1, "ONE\ntwo\nthree\n").await.is(201);
    let replace = json!({"baseVersion": 1, "edits": [{"old": "three", "new": "THREE"}]});
    assert_eq!(owner.post(&format!("/artifacts/{doc}/edits"), replace).await.ok()["version"], 3);

    let problem = owner.edit(&doc, 1, "uno\ntwo\nthree\n").await.problem(409, "edit_conflict");
    assert_eq!(
        problem["conflicts"],
        json!([{"line": 1, "base": "one\n", "current": "ONE\n", "yours": "uno\n"}])
    );
    assert_eq!(problem["currentVersion"], 3);
    assert_eq!(owner.content(&doc).await, "ONE\ntwo\nTHREE\n");
    assert_eq!(owner.edit(&doc, 3, "ONE\ntwo\nTHREE\n").await.ok()["version"], 3);
}

#[tokio::test]
async fn a_kinds_schema_binds_every_revision_merged_ones_too() {
    let world = World::new().await;
    let owner = &world.owner;
    let schema =
        json!({"type": "object", "maxProperties": 2, "properties": {"port": {"type": "integer"}}});
    owner.post("/kinds", json!({"name": "service", "schema": schema})).await.is(201);
    let wrong = json!({"kind": "service", "name": "n", "content": {"port": "80"}});
    assert!(
        text(&owner.post("/artifacts", wrong).await.problem(400, "schema_mismatch")["detail"])
            .contains("/port")
    );

    let service = owner.artifact("service", json!({"port": 80})).await;
    let patch = json!({"baseVersion": 1, "patch": [{"op": "add", "path": "/host", "value": "a"}]});
    owner.post(&format!("/artifacts/{service}/edits"), patch).await.is(201);
    owner.edit(&service, 1, json!({"port": 80, "user": "b"})).await.problem(400, "schema_mismatch");
    assert_eq!(owner.content(&service).await, json!({"port": 80, "host": "a"}));
    owner.delete("/kinds/service").await.problem(409, "in_use");
}

#[tokio::test]
async fn a_schema_can_fetch_nothing_and_cannot_loop() {
    let world = World::new().await;
    let owner = &world.owner;
    let own_file = world.place.folder.path().join("schema.json");
    std::fs::write(&own_file, "{}").unwrap();
    let references =
        [format!("{}/api/v1/openapi.json", owner.url), format!("file://{}", own_file.display())];
    for schema in
        references.map(|target| json!({"$ref": target})).into_iter().chain([json!({"type": 5})])
    {
        owner
            .post("/kinds", json!({"name": "k", "schema": schema}))
            .await
            .problem(400, "invalid_schema");
    }
    let circular = json!({"$defs": {"a": {"allOf": [{"$ref": "#/$defs/a"}]}}, "$ref": "#/$defs/a"});
    owner.post("/kinds", json!({"name": "k", "schema": circular})).await.is(201);
    owner.artifact("k", json!({})).await;
}

#[tokio::test]
async fn bad_content_is_refused_by_name() {
    let world = World::new().await;
    let (owner, doc) = (&world.owner, world.owner.doc("a").await);
    owner.edit(&doc, 1, "x".repeat((8 << 20) + 1)).await.problem(413, "too_large");
    owner.edit(&doc, 1, json!({"a": 1})).await.problem(400, "invalid_input");
    owner.edit(&doc, 9, "b").await.problem(400, "invalid_input");
    owner
        .post("/artifacts", json!({"kind": "poem", "name": "n", "content": ""}))
        .await
        .problem(400, "unknown_kind");
    assert_eq!(owner.list(&format!("/artifacts/{doc}/revisions")).await.len(), 1);
}

#[tokio::test]
async fn an_archived_artifact_is_unlisted_and_closed_until_it_is_brought_back() {
    let world = World::new().await;
    let (owner, doc) = (&world.owner, world.owner.doc("a").await);
    let proposal = world.person("mia", "member").await.propose(&doc, 1, "b").await;
    owner.post(&format!("/artifacts/{doc}/archive"), json!({})).await.ok();
    assert_eq!(
        (owner.list("/artifacts").await.len(), owner.list("/artifacts?archived=true").await.len()),
        (0, 1)
    );
    owner.edit(&doc, 1, "c").await.problem(409, "archived");
    owner.accept(&proposal).await.problem(409, "archived");
    owner.post(&format!("/artifacts/{doc}/unarchive"), json!({})).await.ok();
    owner.accept(&proposal).await.ok();
}

#[tokio::test]
async fn a_private_artifact_leaves_no_trace_in_an_open_thread() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let (thread, doc) = (mia.thread().await, mia.private_doc("salaries").await);
    let mut live = owner.events(&format!("/threads/{thread}/stream?offset=now&live=sse")).await;
    let change =
        json!({"artifactId": doc, "baseVersion": 1, "content": "raises", "threadId": thread});
    mia.post("/proposals", change).await.is(201);
    mia.post("/feedback", json!({"resourceId": doc, "rating": "up", "comment": "generous"}))
        .await
        .is(201);
    mia.say(&thread, "hello").await;

    assert_eq!((mia.entries(&thread).await.len(), owner.entries(&thread).await.len()), (2, 1));
    assert_eq!(live.entries().await.unwrap()[0]["payload"]["type"], "chat");
    let log = owner.get("/stream").await.ok().to_string();
    assert!(!log.contains("Pay") && !log.contains("generous"), "{log}");
    assert!(owner.list("/artifacts").await.is_empty() && owner.list("/proposals").await.is_empty());
}

#[tokio::test]
async fn feedback_goes_on_a_message_or_a_revision() {
    let world = World::new().await;
    let (owner, doc) = (&world.owner, world.owner.doc("a").await);
    let message = id(&owner.say(&owner.thread().await, "hello").await);
    for (on, version) in [(&doc, json!(1)), (&message, Value::Null)] {
        let given = owner
            .post("/feedback", json!({"resourceId": on, "rating": "down", "comment": "Why?"}))
            .await
            .is(201)
            .body;
        assert_eq!((&given["version"], text(&given["authorId"])), (&version, &*owner.id));
        assert_eq!(owner.list(&format!("/feedback?resourceId={on}")).await, [given]);
    }
    owner.post("/feedback", json!({"resourceId": doc, "version": 2, "rating": "up"})).await.is(400);
}
