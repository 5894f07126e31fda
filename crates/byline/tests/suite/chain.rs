use crate::harness::*;

/// A stopped server whose log ends with three chats. Returns the `seq` of the middle one.
async fn stopped_world() -> (World, i64) {
    let mut world = World::new().await;
    let thread = world.owner.thread().await;
    let entries =
        world.owner.append(&thread, json!([chat("a"), chat("b"), chat("c")])).await.items();
    world.stop().await;
    (world, entries[1]["seq"].as_i64().unwrap())
}

#[tokio::test]
async fn verify_names_the_first_entry_that_was_tampered_with() {
    let tamperings = [
        r#"UPDATE entries SET payload = '{"type":"chat","text":"B"}'"#,
        r#"UPDATE entries SET payload = '{"type":"redacted"}', kind = 'redacted'"#,
        "UPDATE entries SET envelope = replace(envelope, 'key', 'run')",
        "UPDATE entries SET thread_id = NULL",
        "UPDATE entries SET author_id = 'prn_0'",
        "DELETE FROM entries",
    ];
    for tampering in tamperings {
        let (world, seq) = stopped_world().await;
        world.place.run(&["admin", "verify"]).await.ok();
        world.place.sql(&format!("{tampering} WHERE seq = {seq}"));
        world.place.run(&["admin", "verify"]).await.fails(1, &format!("entry {seq} "));
    }
}

#[tokio::test]
async fn a_saved_head_shows_a_log_that_was_cut_back_and_made_to_fit() {
    let (mut world, seq) = stopped_world().await;
    let saved = world.place.run(&["admin", "verify", "--json"]).await.json();
    let against_saved = ["admin", "verify", "--head", text(&saved["items"][0]["head"])];
    world.place.run(&against_saved).await.ok();

    world.place.sql(&format!("DELETE FROM entries WHERE seq > {seq}"));
    world.place.run(&["admin", "verify"]).await.fails(1, "is missing");
    world.place.sql(&format!(
        "UPDATE workspaces SET seq = {seq}, hash = (SELECT hash FROM entries WHERE seq = {seq})"
    ));
    world.place.run(&["admin", "verify"]).await.ok();
    world.place.run(&against_saved).await.fails(1, &format!("entry {} is missing", seq + 1));

    world.start().await;
    world.owner.thread().await;
    world.place.run(&against_saved).await.fails(1, "differs from the saved head");
}

#[tokio::test]
async fn a_database_from_a_newer_byline_is_refused_untouched() {
    let (world, _) = stopped_world().await;
    world.place.sql("INSERT INTO byline_format (format) VALUES (999)");
    let state = || {
        world.place.sql("SELECT CAST(seq AS TEXT) FROM workspaces UNION ALL SELECT CAST(format AS TEXT) FROM byline_format")
    };
    let before = state();
    for command in [
        &["serve", "--listen", "127.0.0.1:0"][..],
        &["admin", "verify"],
        &["admin", "workspace", "create", "x"],
    ] {
        world.place.run(command).await.fails(1, "newer Byline");
    }
    assert_eq!(state(), before);
}
