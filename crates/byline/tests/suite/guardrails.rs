use crate::harness::*;

async fn add(owner: &User, policy: &str) -> Reply {
    owner.post("/guardrails", json!({"name": "rail", "policy": policy})).await
}

async fn explain(asker: &User, who: &User, action: &str, resource: &str) -> Reply {
    asker
        .post(
            "/access/explain",
            json!({"principalId": who.id, "action": action, "resourceId": resource}),
        )
        .await
}

#[tokio::test]
async fn a_guardrail_binds_the_next_write_and_explain_agrees() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let bot = owner.outside_bot(json!({"name": "scribe"})).await;
    bot.say(&thread, "before").await;
    let policy = r#"@reason("bots stay out of Launch")
        forbid (principal, action == Action::"post_message", resource)
        when { context.author.kind == "bot" && resource.title == "Launch" };"#;
    let rail = id(&add(owner, policy).await.is(201).body);

    assert_eq!(bot.append(&thread, chat("after")).await.is(403).body["policy"], "guardrail:rail");
    let why = explain(owner, &bot, "post_message", &thread).await.ok();
    assert_eq!(
        why,
        json!({"allowed": false, "reasons": [{"policy": "guardrail:rail", "text": "bots stay out of Launch"}], "grant": null})
    );
    let who = owner.list(&format!("/access/who?action=post_message&resourceId={thread}")).await;
    assert_eq!(who.iter().map(id).collect::<Vec<_>>(), [&*owner.id]);

    owner.delete(&format!("/guardrails/{rail}")).await.is(204);
    bot.say(&thread, "again").await;
}

#[tokio::test]
async fn a_guardrail_is_validated_when_saved() {
    let world = World::new().await;
    let when = |condition: &str| {
        format!("forbid (principal, action == Action::\"open\", resource)\nwhen {{ {condition} }};")
    };
    let cases = [
        ("permit (principal, action, resource);".to_owned(), "no `permit`"),
        (String::new(), "one or more"),
        ("forbid (principal".into(), "line 1"),
        (when("resource.colour == \"red\""), "colour"),
        (when("resource.creator.name == \"x\""), "line 2"),
        (r#"forbid (principal, action == Action::"fly", resource);"#.into(), "fly"),
        (when(&format!("{}true{}", "(".repeat(2000), ")".repeat(2000))), "open brackets"),
    ];
    for (policy, cause) in cases {
        let problem = add(&world.owner, &policy).await.problem(400, "invalid_policy");
        assert!(text(&problem["detail"]).contains(cause), "{problem}");
    }
}

#[tokio::test]
async fn an_error_in_evaluating_a_guardrail_is_a_refusal() {
    let world = World::new().await;
    let overflow = r#"forbid (principal, action == Action::"create_thread", resource) when { 9223372036854775807 + 1 > 0 };"#;
    add(&world.owner, overflow).await.is(201);
    assert_eq!(
        world.owner.post("/threads", json!({"title": "t"})).await.is(403).body["policy"],
        "evaluation_error"
    );
}

#[tokio::test]
async fn no_guardrail_locks_an_owner_out_or_holds_a_handover_back() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let run = LocalRun::start(owner, &thread).await;
    add(owner, "forbid (principal, action, resource);").await.is(201);
    owner.get(&format!("/threads/{thread}")).await.is(404);
    run.hand_over("completed").await.is(201);

    let browser = world.stranger().with_cookie(world.stranger().sign_in("olive", PASSWORD).await);
    browser
        .delete(&format!("/guardrails/{}", id(&browser.list("/guardrails").await[0])))
        .await
        .is(204);
    owner.say(&thread, "back").await;
}

#[tokio::test]
async fn explain_names_the_grant_and_tells_nothing_of_what_is_hidden() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let doc = owner.private_doc("a").await;
    explain(&mia, &mia, "read_artifacts", &doc).await.is(404);
    let grant = owner.grant(&doc, &mia, "viewer").await;

    let why = explain(&mia, &mia, "edit_artifact", &doc).await.ok();
    assert_eq!(
        json!([why["allowed"], why["reasons"][0]["policy"], why["grant"]["id"]]),
        json!([false, "viewer_grant_only_reads", grant])
    );
    assert_eq!(explain(owner, &mia, "read_artifacts", &doc).await.ok()["allowed"], true);
    explain(owner, &mia, "post_message", &doc).await.is(400);
    explain(owner, &mia, "fly", &doc).await.is(400);
}

#[tokio::test]
async fn no_guardrail_keeps_anyone_signed_in() {
    let world = World::new().await;
    let mia = world.browser("mia", "member").await;
    let rail = json!({"name": "all", "policy": "forbid (principal, action, resource);"});
    world.owner.post("/guardrails", rail).await.ok();

    assert_eq!(mia.delete("/session").await.status, 204);
    assert_eq!(mia.get("/me").await.status, 401);
}
