use crate::harness::*;

#[tokio::test]
async fn a_file_gives_the_same_document_however_it_was_saved() {
    let world = World::new().await;
    let (place, owner) = (&world.place, &world.owner);
    let utf16 = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let create = ["artifact", "create", "Notes", "--file", "notes.md"];
    for bytes in ["é\nb\n".into(), "\u{feff}é\r\nb\r\n".into(), utf16] {
        std::fs::write::<_, Vec<u8>>(place.folder.path().join("notes.md"), bytes).unwrap();
        assert_eq!(owner.content(&place.run_as(owner, &create).await.ok()).await, "é\nb\n");
    }
    std::fs::write(place.folder.path().join("notes.md"), b"\xe9").unwrap();
    place.run_as(owner, &create).await.fails(2, "not UTF-8");
}

#[tokio::test]
async fn edit_opens_the_editor_and_keeps_what_was_typed_if_it_clashes() {
    let world = World::new().await;
    let (place, owner) = (&world.place, &world.owner);
    let doc = owner.doc("one\ntwo\n").await;
    let edit = async |word: &str| {
        let mut command = place.byline_as(owner, &["artifact", "edit", "runbook", "--base", "1"]);
        Outcome::of(
            command
                .env("EDITOR", format!("printf '{word}\\ntwo\\n' >"))
                .env("TMPDIR", place.folder.path()),
            "",
        )
        .await
    };
    edit("ONE").await.ok();
    assert_eq!(owner.content(&doc).await, "ONE\ntwo\n");

    let clash = edit("uno").await;
    let kept = clash.stderr.split("kept in ").nth(1).unwrap().split(':').next().unwrap();
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "uno\ntwo\n");
    clash.fails(6, "At line 1");
}

#[tokio::test]
async fn a_proposal_is_reviewed_and_traced_from_the_command_line() {
    let world = World::new().await;
    let (place, owner) = (&world.place, &world.owner);
    let bot = owner.outside_bot(json!({"name": "scribe"})).await;
    let proposal = bot.propose(&owner.doc("one\ntwo\n").await, 1, "one\ndeux\n").await;
    let steps: [(&[&str], &str); 9] = [
        (&["proposal", "list"], "scribe"),
        (&["proposal", "show", &proposal], "-two\n+deux"),
        (&["proposal", "accept", &proposal], "version 2"),
        (&["artifact", "blame", "Runbook"], "v2 scribe, accepted by olive     2 │ deux"),
        (&["artifact", "diff", "Runbook"], "+deux"),
        (&["search", "deux"], "artifact · Runbook"),
        (
            &["access", "explain", "scribe", "edit_artifact", "Runbook"],
            "may not edit_artifact.\n  policy write_policy_propose",
        ),
        (&["access", "who", "respond_to_proposal"], "olive"),
        (&["audit", "--principal", "scribe", "--export", "csv"], "allowed,propose_change"),
    ];
    for (command, expected) in steps {
        let shown = place.run_as(owner, command).await.ok();
        assert!(shown.contains(expected), "{command:?} showed {shown}");
    }
}
