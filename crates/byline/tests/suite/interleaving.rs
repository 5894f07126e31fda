//! Whatever order edits, proposals and accepts come in, no acknowledged change is lost and no
//! refused one appears.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::harness::*;

/// A change adds one unique mark to one of the content's items, or inserts an item that is a mark.
fn marked(content: &Value, mark: &str, random: &mut StdRng) -> Value {
    let mut items: Vec<String> = match content {
        Value::String(text) => text.lines().map(String::from).collect(),
        data => serde_json::from_value(data["items"].clone()).unwrap(),
    };
    let at = random.random_range(0..items.len());
    if random.random() {
        items[at] += &format!(" {mark}")
    } else {
        items.insert(at, mark.into())
    }
    if content.is_string() { items.join("\n").into() } else { json!({"items": items}) }
}

#[tokio::test]
async fn no_acknowledged_change_is_ever_lost() {
    let world = World::new().await;
    let (owner, bot) = (&world.owner, world.owner.outside_bot(json!({"name": "scribe"})).await);
    let (mut merges, mut conflicts) = (0, 0);
    for seed in 0..6 {
        let random = &mut StdRng::seed_from_u64(seed);
        let items = ["a", "b", "same", "same", "c", "same"];
        let (kind, first) = if seed % 2 == 0 {
            ("doc", json!(items.join("\n")))
        } else {
            ("data", json!({"items": items}))
        };
        let artifact = owner.artifact(kind, first).await;
        let (mut head, mut pending, mut acknowledged) = (1, Vec::new(), BTreeSet::new());

        for step in 0..40 {
            let (mut mark, mut base) =
                (format!("m{step}"), random.random_range(1.max(head - 4)..=head));
            let content =
                owner.get(&format!("/artifacts/{artifact}?version={base}")).await.ok()["content"]
                    .take();
            let reply = match random.random_range(0..3) {
                0 => owner.edit(&artifact, base, marked(&content, &mark, random)).await,
                1 if !pending.is_empty() => {
                    let proposal: String;
                    (proposal, mark, base) =
                        pending.swap_remove(random.random_range(0..pending.len()));
                    owner.accept(&proposal).await
                }
                _ => {
                    pending.push((
                        bot.propose(&artifact, base, marked(&content, &mark, random)).await,
                        mark,
                        base,
                    ));
                    continue;
                }
            };
            if reply.status == 409 {
                conflicts += 1;
            } else {
                merges += i32::from(base < head);
                head = reply.ok()["version"].as_i64().unwrap();
                acknowledged.insert(mark);
            }

            let now = owner.content(&artifact).await.to_string().replace("\\n", " ");
            let mut found: Vec<_> =
                now.split([' ', '"']).filter(|word| word.starts_with('m')).collect();
            found.sort_unstable();
            assert!(found.iter().eq(&acknowledged), "seed {seed}, step {step}: {now}");
        }
    }
    assert!(
        merges > 20 && conflicts > 5,
        "{merges} merges and {conflicts} conflicts test too little"
    );
}
