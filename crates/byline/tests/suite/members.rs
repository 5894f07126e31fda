use crate::harness::*;

#[tokio::test]
async fn workspaces_are_fully_apart() {
    let world = World::new().await;
    let thread = world.owner.thread().await;
    let entry = world.owner.say(&thread, "ours").await;
    let other = world.workspace("other").await;

    other.get(&format!("/threads/{thread}")).await.is(404);
    other.get(&format!("/entries/{}", id(&entry))).await.is(404);
    other.delete(&format!("/members/{}", world.owner.id)).await.is(404);
    assert!(
        other.list("/threads").await.is_empty()
            && chats(&other.get("/stream").await.items()).is_empty()
    );
    other.post("/bots", json!({"name": "olive"})).await.is(201);
    world.owner.in_workspace("other").get("/me").await.is(401);
}

#[tokio::test]
async fn look_alike_names_and_the_names_of_those_who_left_are_reserved() {
    let world = World::new().await;
    let mia = world.person("mia", "member").await;
    world.owner.delete(&format!("/members/{}", mia.id)).await.is(204);
    for name in ["OLIVE", "oIive", "\u{43e}live", "Mia", "systern"] {
        world.owner.post("/bots", json!({"name": name})).await.problem(409, "name_taken");
    }
    assert_eq!(world.owner.get(&format!("/members/{}", mia.id)).await.ok()["name"], "mia");
}

#[tokio::test]
async fn the_last_owner_stays() {
    let world = World::new().await;
    let own = format!("/members/{}", world.owner.id);
    world.owner.delete(&own).await.problem(409, "last_owner");
    world.owner.patch(&own, json!({"role": "admin"})).await.problem(409, "last_owner");
    world.person("otto", "owner").await;
    world.owner.delete(&own).await.is(204);
}

#[tokio::test]
async fn an_outside_bot_never_holds_more_than_its_keeper() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let mia = world.person("mia", "member").await;
    let bot = mia.outside_bot(json!({"name": "scribe"})).await;
    bot.say(&thread, "hello").await;
    owner.patch(&format!("/members/{}", bot.id), json!({"role": "admin"})).await.is(400);

    owner.patch(&format!("/members/{}", mia.id), json!({"role": "viewer"})).await.ok();
    bot.append(&thread, chat("again")).await.is(403);
    assert_eq!(bot.get("/me").await.ok()["role"], "viewer");
}

#[tokio::test]
async fn removing_a_member_ends_all_that_is_theirs() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let browser = world.browser("adam", "admin").await;
    let key = browser.with_new_key(json!({})).await;
    let bot = browser.outside_bot(json!({"name": "scribe"})).await;
    let run = LocalRun::start(&browser, &thread).await;
    run.agent.say(&run.thread, "my report").await;
    let invite = browser.post("/invites", json!({})).await.ok();
    browser.private_thread().await;

    let holdings = owner.get(&format!("/members/{}/holdings", key.id)).await.ok();
    let counts = ["keys", "invites", "runs", "bots", "grants"]
        .map(|sort| holdings[sort].as_array().unwrap().len());
    assert_eq!(counts, [2, 1, 1, 1, 1]);

    owner.delete(&format!("/members/{}", key.id)).await.is(204);
    for ended in [&browser, &key, &bot, &run.agent] {
        ended.get("/me").await.is(401);
    }
    world.stranger().sign_in("adam", PASSWORD).await.is(401);
    world
        .stranger()
        .post("/join", json!({"code": invite["code"], "name": "x", "password": PASSWORD}))
        .await
        .is(401);
    assert!(owner.list("/bots").await.is_empty());
    assert_eq!(chats(&owner.wait_for(&thread, "chat", 1).await), [""]);
}

#[tokio::test]
async fn a_transfer_keeps_the_bot_and_ends_the_keys_that_its_old_keeper_saw() {
    let world = World::new().await;
    let (mia, hal) = (world.person("mia", "member").await, world.person("hal", "member").await);
    let bot = mia.outside_bot(json!({"name": "scribe"})).await;
    let private = mia.private_thread().await;
    mia.grant(&private, &bot, "viewer").await;
    let removal = format!("/members/{}?transferTo={}", mia.id, hal.id);
    mia.delete(&removal).await.is(403);
    world.owner.delete(&removal).await.is(204);

    bot.get("/me").await.is(401);
    let key = hal.post(&format!("/bots/{}/keys", bot.id), json!({"name": "new"})).await.ok();
    assert_eq!(hal.with_key(&key).get("/me").await.ok()["keeperId"], hal.id);
    hal.with_key(&key).get(&format!("/threads/{private}")).await.is(404);
}
