use byline_types::time::{DAY, MINUTE};

use crate::harness::*;

async fn join(world: &World, invite: &Value, name: &str) -> Reply {
    world
        .stranger()
        .post("/join", json!({"code": invite["code"], "name": name, "password": PASSWORD}))
        .await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invite_admits_one_person_and_survives_a_mistake() {
    let world = World::new().await;
    let invite = world.owner.post("/invites", json!({"role": "viewer"})).await.is(201).body;
    join(&world, &invite, "olive").await.problem(409, "name_taken");
    let short = json!({"code": invite["code"], "name": "a", "password": "short"});
    world.stranger().post("/join", short).await.problem(400, "invalid_password");

    let (a, b) = tokio::join!(join(&world, &invite, "ann"), join(&world, &invite, "bea"));
    assert_eq!((a.status.min(b.status), a.status.max(b.status)), (201, 401));
}

#[tokio::test]
async fn an_invite_ends_with_its_time_or_its_makers_right() {
    let world = World::new().await;
    let admin = world.person("adam", "admin").await;
    let (of_admin, of_owner) = (
        admin.post("/invites", json!({})).await.ok(),
        world.owner.post("/invites", json!({})).await.ok(),
    );
    world.owner.patch(&format!("/members/{}", admin.id), json!({"role": "member"})).await.ok();
    join(&world, &of_admin, "ann").await.is(401);
    world.clock.advance(7 * DAY);
    join(&world, &of_owner, "ann").await.is(401);
}

#[tokio::test]
async fn wrong_passwords_are_throttled_and_a_right_one_works_again_later() {
    let world = World::new().await;
    let stranger = world.stranger();
    let unknown = stranger.sign_in("nobody", "wrong password").await.is(401).body;
    for _ in 0..5 {
        assert_eq!(stranger.sign_in("olive", "wrong password").await.body, unknown);
    }
    stranger.sign_in("OLIVE", PASSWORD).await.problem(429, "too_fast");
    world.clock.advance(MINUTE);
    stranger.sign_in("Olive", PASSWORD).await.is(201);
    assert!(world.place.holds("$argon2id$") && !world.place.holds(PASSWORD));
}

#[tokio::test]
async fn a_cookie_is_guarded_and_ends_at_sign_out() {
    let world = World::new().await;
    let welcome = world.stranger().sign_in("olive", PASSWORD).await;
    for attribute in ["HttpOnly", "SameSite=Lax", "Path=/api/v1/workspaces/main"] {
        assert!(welcome.header("set-cookie").contains(attribute), "{attribute}");
    }
    let browser = world.stranger().with_cookie(welcome);
    browser.with_token(&browser.token).get("/me").await.is(401);

    let new = json!({"title": "t"});
    browser.with_header("origin", &browser.url).post("/threads", new.clone()).await.is(201);
    for (name, value) in
        [("origin", "https://evil.example"), ("origin", "null"), ("sec-fetch-site", "same-site")]
    {
        browser
            .with_header(name, value)
            .post("/threads", new.clone())
            .await
            .problem(403, "cross_origin");
        world.stranger().with_header(name, value).sign_in("olive", PASSWORD).await.is(403);
    }
    browser.delete("/session").await.is(204);
    browser.get("/me").await.is(401);
}

#[tokio::test]
async fn a_new_password_signs_the_other_browsers_out() {
    let world = World::new().await;
    let (here, stranger) = (world.browser("mia", "member").await, world.stranger());
    let there = stranger.with_cookie(stranger.sign_in("mia", PASSWORD).await);
    here.post("/me/password", json!({"current": "a guess", "password": "a new one"})).await.is(400);
    here.post("/me/password", json!({"current": PASSWORD, "password": "a new one"})).await.is(204);
    here.get("/me").await.is(200);
    there.get("/me").await.is(401);

    world
        .operator()
        .await
        .reset_password(("main", "mia"), "the operator's".into(), true)
        .await
        .unwrap();
    here.get("/me").await.is(401);
    stranger.sign_in("mia", "the operator's").await.is(201);
    let log = world.owner.get("/stream").await.items();
    let reset = of_kind(&log, "signal.member.password_changed")[1];
    assert_eq!(
        (&reset["payload"]["byOperator"], text(&reset["authorId"])),
        (&json!(true), &*world.system_id().await)
    );
}

#[tokio::test]
async fn a_clock_that_is_set_back_holds_nobody_to_a_rate_limit() {
    let world = World::with(|config| config.rate_limit = 200).await;
    let mia = world.browser("mia", "member").await;
    assert_eq!(mia.sign_in("mia", "a wrong one").await.status, 401);
    mia.get("/me").await.ok();
    let source = r#"
        name = "once"
        when = { manual = true, throttle = { max = 1, per = "1m" } }
        steps = [{ do = "sleep", for = "1h" }]
    "#;
    world.owner.post("/rules", json!({"source": source})).await.ok();
    mia.post("/rules/once/runs", json!({})).await.ok();
    assert_eq!(mia.post("/rules/once/runs", json!({})).await.status, 409);

    world.clock.set_back(10 * MINUTE);
    mia.post("/rules/once/runs", json!({})).await.ok();
    mia.get("/me").await.ok();
    assert_eq!(mia.sign_in("mia", "correct horse").await.status, 201);
}
