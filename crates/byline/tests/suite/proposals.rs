use crate::harness::*;

async fn setting() -> (World, User, String) {
    let world = World::new().await;
    let bot = world.owner.outside_bot(json!({"name": "scribe"})).await;
    let doc = world.owner.doc("one\n\ntwo\n\nthree\n").await;
    (world, bot, doc)
}

/// Each line that is not blank, with its author and who accepted it.
async fn blame(user: &User, doc: &str) -> Value {
    let spans = user.get(&format!("/artifacts/{doc}/blame")).await.items();
    let lines = spans
        .iter()
        .flat_map(|span| span["lines"].as_array().unwrap().iter().map(move |line| (line, span)));
    lines
        .filter(|(line, _)| *line != "")
        .map(|(line, span)| json!([line, span["authorId"], span["acceptedBy"]]))
        .collect()
}

#[tokio::test]
async fn accepting_a_stale_proposal_keeps_both_changes_and_blame_shows_both() {
    let (world, bot, doc) = setting().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let proposal = bot.propose(&doc, 1, "ONE\n\ntwo\n\nthree\n").await;
    mia.edit(&doc, 1, "one\n\ntwo\n\nTHREE\n").await.ok();
    let accepted = mia.accept(&proposal).await.ok();
    assert_eq!(
        json!([accepted["status"], accepted["version"], accepted["authorId"]]),
        json!(["accepted", 3, bot.id])
    );
    assert_eq!(
        blame(owner, &doc).await,
        json!([["ONE", bot.id, mia.id], ["two", owner.id, null], ["THREE", mia.id, null]])
    );
}

#[tokio::test]
async fn a_conflict_is_shown_and_resolved_without_putting_words_in_the_proposers_mouth() {
    let (world, bot, doc) = setting().await;
    let owner = &world.owner;
    let proposal = bot.propose(&doc, 1, "uno\n\ndos\n\nthree\n").await;
    owner.edit(&doc, 1, "ONE\n\ntwo\n\nthree\n").await.ok();
    assert_eq!(
        owner.accept(&proposal).await.problem(409, "edit_conflict")["conflicts"][0]["yours"],
        "uno\n"
    );
    owner.decide(&proposal, "accept", json!({"content": "un\n\ndos\n\nthree\n"})).await.is(409);

    owner
        .decide(&proposal, "accept", json!({"baseVersion": 2, "content": "ONE\n\ndos\n\ntres\n"}))
        .await
        .ok();
    assert_eq!(
        blame(owner, &doc).await,
        json!([["ONE", owner.id, null], ["dos", bot.id, owner.id], ["tres", owner.id, owner.id]])
    );
}

#[tokio::test]
async fn a_later_edit_to_json_is_never_overwritten() {
    let (world, bot, _) = setting().await;
    let owner = &world.owner;
    let data = owner.artifact("data", json!({"hosts": ["a", "b"], "port": 80})).await;
    let patch = json!({"artifactId": data, "baseVersion": 1, "patch": [{"op": "replace", "path": "/hosts/1", "value": "B"}]});
    let (by_index, clashing) = (
        id(&bot.post("/proposals", patch).await.ok()),
        bot.propose(&data, 1, json!({"hosts": ["a", "b"], "port": 1})).await,
    );
    owner.edit(&data, 1, json!({"hosts": ["new", "a", "b"], "port": 443})).await.ok();

    owner.accept(&by_index).await.ok();
    assert_eq!(owner.accept(&clashing).await.is(409).body["conflicts"][0]["path"], "/port");
    assert_eq!(owner.content(&data).await, json!({"hosts": ["new", "a", "B"], "port": 443}));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_people_accepting_at_once_make_one_revision() {
    let (world, bot, doc) = setting().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let proposal = bot.propose(&doc, 1, "changed").await;
    let (a, b) = tokio::join!(owner.accept(&proposal), mia.accept(&proposal));
    assert_eq!((a.status.min(b.status), a.status.max(b.status)), (200, 409));
    assert_eq!(owner.list(&format!("/artifacts/{doc}/revisions")).await.len(), 2);
}

#[tokio::test]
async fn only_named_reviewers_respond_and_their_place_is_handed_on() {
    let (world, bot, doc) = setting().await;
    let (owner, mia, hal) =
        (&world.owner, world.person("mia", "member").await, world.person("hal", "member").await);
    let settings = format!("/artifacts/{doc}");
    owner.patch(&settings, json!({"reviewerIds": [bot.id]})).await.is(400);
    owner.patch(&settings, json!({"reviewerIds": [mia.id]})).await.ok();
    let (proposal, hers) =
        (bot.propose(&doc, 1, "changed").await, mia.propose(&doc, 1, "hers").await);
    assert_eq!(owner.accept(&proposal).await.is(403).body["policy"], "named_reviewers");
    assert_eq!(mia.accept(&hers).await.is(403).body["policy"], "not_ones_own_proposal");

    owner.delete(&format!("/members/{}?transferTo={}", mia.id, hal.id)).await.ok();
    assert_eq!(owner.get(&format!("/proposals/{hers}")).await.ok()["status"], "withdrawn");
    owner.accept(&proposal).await.is(403);
    hal.accept(&proposal).await.ok();
}

#[tokio::test]
async fn one_supersedes_only_ones_own_and_a_rejection_keeps_its_reason() {
    let (world, bot, doc) = setting().await;
    let owner = &world.owner;
    let first = bot.propose(&doc, 1, "first").await;
    let replacement =
        json!({"artifactId": doc, "baseVersion": 1, "content": "second", "supersedes": first});
    owner.post("/proposals", replacement.clone()).await.is(403);
    let second = id(&bot.post("/proposals", replacement).await.ok());
    owner.accept(&first).await.problem(409, "proposal_closed");

    owner.decide(&second, "reject", json!({"reason": "Too short"})).await.ok();
    let read = bot.tool("read_artifact", json!({"artifactId": doc})).await.unwrap();
    assert_eq!(
        json!([read["openProposals"], read["recentRejections"][0]["reason"]]),
        json!([[], "Too short"])
    );
}

#[tokio::test]
async fn what_is_proposed_in_a_private_thread_stays_with_its_members() {
    let world = World::new().await;
    let (owner, mia) = (&world.owner, world.person("mia", "member").await);
    let (bot, thread) =
        (mia.outside_bot(json!({"name": "scribe"})).await, mia.private_thread().await);
    mia.grant(&thread, &bot, "editor").await;
    let new = json!({"kind": "doc", "name": "Offer", "content": "100k", "threadId": thread, "rationale": "As asked"});
    let proposal = id(&bot.post("/proposals", new).await.is(201).body);
    owner.accept(&proposal).await.is(404);

    let doc = text(&mia.accept(&proposal).await.ok()["artifactId"]).to_owned();
    assert_eq!(bot.content(&doc).await, "100k");
    owner.get(&format!("/artifacts/{doc}")).await.is(404);
    let kinds: Vec<_> =
        mia.entries(&thread).await.iter().map(|entry| entry["payload"]["type"].clone()).collect();
    assert_eq!(kinds, ["signal.proposal.opened", "signal.proposal.closed"]);
}
