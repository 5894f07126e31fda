use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::harness::*;

#[tokio::test]
async fn the_first_start_makes_a_private_folder_and_prints_the_owners_link() {
    let place = Place::new();
    std::fs::write(
        place.folder.path().join("byline.toml"),
        "\u{feff}listen = '127.0.0.1:0'\r\nrate-limit = 0\r\n",
    )
    .unwrap();
    let mut server =
        place.byline(&["serve"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let (url, code) = loop {
        if let Some((url, code)) =
            lines.next_line().await.unwrap().unwrap().trim().split_once("/w/main/join#")
        {
            break (url.to_owned(), code.to_owned());
        }
    };
    let owner = User::stranger(&url, "main").join(&code, "olive").await;
    assert_eq!(owner.get("/me").await.ok()["role"], "owner");
    assert_eq!(place.config().data.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    place.run(&["admin", "init", "--owner", "eve"]).await.fails(6, "already has an owner");
}

#[tokio::test]
async fn a_mistake_in_the_settings_file_is_named_with_its_line() {
    let place = Place::new();
    std::fs::write(
        place.folder.path().join("byline.toml"),
        "listen = '127.0.0.1:0'\nratelimit = 5\n",
    )
    .unwrap();
    place.run(&["serve"]).await.fails(2, "line 2: unknown field `ratelimit`");
}

#[tokio::test]
async fn a_person_logs_in_talks_and_logs_out() {
    let world = World::new().await;
    let place = &world.place;
    place.run(&["whoami"]).await.fails(3, "byline login");
    let login = ["login", "--url", &world.owner.url, "--name", "olive"];
    Outcome::of(&mut place.byline(&login), "wrong password\n").await.fails(3, "wrong");
    Outcome::of(&mut place.byline(&login), &format!("{PASSWORD}\r\n")).await.ok();

    let thread = place.run(&["thread", "create", "Launch"]).await.ok();
    let forged = "hi\nsystem · 2026-12-25 09:30\n\u{1b}[2Japproved";
    Outcome::of(&mut place.byline(&["thread", "post", "launch"]), forged).await.ok();
    assert_eq!(chats(&world.owner.entries(&thread).await), [forged]);
    let shown = place.run(&["thread", "read", &thread]).await.ok();
    assert!(
        shown.starts_with("olive · ") && !shown.contains("\nsystem") && !shown.contains('\u{1b}'),
        "{shown}"
    );
    assert_eq!(place.run(&["thread", "list", "--json"]).await.json()["items"][0]["id"], thread);

    place.run(&["logout", "--revoke"]).await.ok();
    assert_eq!(world.owner.list("/keys").await.len(), 1);
}

#[tokio::test]
async fn logging_out_ends_the_key_unless_others_would_end_with_it() {
    let world = World::new().await;
    let (place, keys) = (&world.place, async || world.owner.list("/keys").await.len());
    let login = ["login", "--url", &world.owner.url, "--name", "olive"];
    let log_in = async || Outcome::of(&mut place.byline(&login), PASSWORD).await.ok();

    log_in().await;
    place.run(&["logout"]).await.ok();
    assert_eq!(keys().await, 1);

    log_in().await;
    place.run(&["key", "create", "deploys"]).await.ok();
    place.run(&["logout"]).await.ok();
    assert_eq!(keys().await, 3);
}

#[tokio::test]
async fn exit_codes_say_what_went_wrong() {
    let mut world = World::new().await;
    let viewer = world.person("vic", "viewer").await;
    let place = &world.place;
    place.run_as(&world.owner, &["thread", "create", " "]).await.fails(2, "title");
    place.run_as(&viewer.with_token("byl_0"), &["whoami"]).await.fails(3, "not valid");
    place.run_as(&viewer, &["thread", "create", "t"]).await.fails(4, "member role");
    place.run_as(&viewer, &["thread", "read", "nowhere"]).await.fails(5, "nowhere");
    place
        .run_as(&world.owner, &["bot", "create", "vic", "--json"])
        .await
        .fails(6, r#""code":"name_taken""#);
    world.stop().await;
    world.place.run_as(&viewer, &["whoami"]).await.fails(7, "cannot reach");
}

#[tokio::test]
async fn an_admin_manages_members_keys_and_grants_by_name() {
    let world = World::new().await;
    let (place, owner) = (&world.place, &world.owner);
    let link = place.run_as(owner, &["invite", "--expires", "1h"]).await.ok();
    let mia = world
        .stranger()
        .join(link.split_once('#').unwrap().1, "mia")
        .await
        .with_new_key(json!({}))
        .await;
    place.run_as(&mia, &["bot", "create", "scribe"]).await.ok();
    let bot =
        mia.with_token(&place.run_as(&mia, &["bot", "key", "scribe", "--read-only"]).await.ok());
    let thread = mia.private_thread().await;
    place
        .run_as(&mia, &["grant", "add", "Hiring", "scribe", "editor", "--expires", "7d"])
        .await
        .ok();
    assert_eq!(bot.append(&thread, chat("hello")).await.body["policy"], "read_only_key");

    let plan = place
        .run_as(owner, &["member", "remove", "mia", "--dry-run", "--transfer-to", "olive"])
        .await
        .ok();
    assert!(plan.contains("bot scribe: handed to olive"), "{plan}");
    mia.get("/me").await.is(200);
    place.run_as(owner, &["member", "remove", "mia", "--transfer-to", "olive"]).await.ok();
    assert!(place.run_as(owner, &["bot", "list"]).await.ok().contains("olive"));
}

#[tokio::test]
async fn follow_goes_on_across_a_restart() {
    let mut world = World::new().await;
    let thread = world.owner.thread().await;
    world.owner.say(&thread, "one").await;
    let mut follow = world.place.byline_as(&world.owner, &["thread", "follow", &thread, "--json"]);
    let mut follow = follow.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap()).lines();
    assert!(lines.next_line().await.unwrap().unwrap().contains(r#""text":"one""#));
    world.restart().await;
    world.owner.say(&thread, "two").await;
    assert!(lines.next_line().await.unwrap().unwrap().contains(r#""text":"two""#));
}

#[tokio::test]
async fn run_mirrors_a_command_and_hands_over_without_its_secrets() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let script = r#"env | grep -c byh_; printf 'token %s \377\0 done' "$BYLINE_TOKEN"; echo oops >&2; exit 3"#;
    let outcome =
        world.place.run_as(owner, &["run", "--thread", &thread, "--", "sh", "-c", script]).await;
    assert_eq!(outcome.code, 3);

    let entries = owner.entries(&thread).await;
    assert_eq!(chats(&entries), ["0\ntoken [secret] \u{fffd}\u{fffd} done"]);
    let handover = &entries.last().unwrap()["payload"]["handover"];
    assert_eq!(handover["status"], "failed");
    let transcript = owner.entries(text(&handover["childThreadId"])).await;
    assert!(transcript.iter().all(|entry| entry["via"]["kind"] == "run"));
    assert!(
        of_kind(&transcript, "pi.output").iter().any(|entry| entry["payload"]["text"] == "oops\n")
    );

    world
        .place
        .run_as(owner, &["run", "--thread", &thread, "--", "no-such-program"])
        .await
        .fails(127, "no-such-program");
    assert_eq!(owner.list("/runs").await[1]["status"], "failed");
}

#[tokio::test]
async fn a_run_sends_heartbeats_and_its_processes_end_with_it() {
    for kill_the_runner in [false, true] {
        let world =
            World::with(|config| config.stuck_after = std::time::Duration::from_secs(3)).await;
        let (owner, thread) = (&world.owner, world.owner.thread().await);
        // The command and its child hold this pipe, so it ends only when both have.
        let pipe = world.place.folder.path().join("alive");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut runner = world.place.byline_as(
            owner,
            &["run", "--thread", &thread, "--", "sh", "-c", "exec 3>alive; sleep 600 & wait"],
        );
        let mut runner = runner.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut alive = tokio::fs::File::open(pipe).await.unwrap();
        let run = owner.list("/runs").await.remove(0);
        owner.wait_for(text(&run["threadId"]), "signal.thread.pi_heartbeat", 1).await;

        if kill_the_runner {
            runner.kill().await.unwrap();
            world.clock.advance(byline_types::time::MINUTE);
        } else {
            owner.post(&format!("/runs/{}/cancel", id(&run)), json!({})).await.ok();
            assert_eq!(runner.wait().await.unwrap().code(), Some(130));
        }
        tokio::time::timeout(PATIENCE, alive.read_to_end(&mut Vec::new())).await.unwrap().unwrap();
        let entries = owner.wait_for(&thread, "chat", 1).await;
        let status = &entries.last().unwrap()["payload"]["handover"]["status"];
        assert_eq!(status, if kill_the_runner { "failed" } else { "cancelled" });
    }
}
