//! Every route, tried with every kind of credential. A new route fails here until it has a row.

mod fixture;
mod rows;

use std::collections::BTreeSet;

use self::fixture::Fixture;
use self::rows::{PUBLIC, ROWS};
use crate::harness::*;

/// A route as the OpenAPI document spells it.
fn documented(route: &str) -> String {
    let (method, path) = route.split_once(' ').unwrap();
    let path = path.split('?').next().unwrap();
    let path = if path.starts_with("/tools/") { "/tools/{name}" } else { path };
    let parts: Vec<_> =
        path.split('/').map(|part| if part.starts_with('{') { "{id}" } else { part }).collect();
    match parts.join("/").strip_prefix("//") {
        Some(path) => format!("{method} /{path}"),
        None => format!("{method} /api/v1/workspaces/{{slug}}{}", parts.join("/")),
    }
}

#[tokio::test]
async fn every_route_in_the_openapi_document_has_a_row() {
    let document = World::new().await.stranger().get("//api/v1/openapi.json").await.ok();
    let mut routes = BTreeSet::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        routes.extend(
            methods.as_object().unwrap().keys().map(|method| {
                format!("{} {path}", method.to_uppercase()).replace("{name}", "{id}")
            }),
        );
    }
    let rows = ROWS.iter().map(|row| row.1).chain(PUBLIC.iter().map(|row| row.1));
    let rows: BTreeSet<_> = rows.map(documented).collect();
    assert_eq!(routes.symmetric_difference(&rows).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn every_tool_has_a_row() {
    for tool in byline_types::api::Tool::ALL {
        assert!(ROWS.iter().any(|row| row.1 == format!("POST /tools/{tool}")), "{tool}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_credential_gets_what_the_matrix_says() {
    let fixture = Fixture::new().await;
    let (mut callers, mut wrong) = (fixture.callers().await, Vec::new());
    for (expected, route, body) in ROWS {
        let everyone = [&fixture.strangers[..], &callers].concat();
        let statuses = fixture.try_route(&everyone, route, body).await;
        let (of_strangers, of_callers) = statuses.split_at(fixture.strangers.len());
        assert_eq!(of_strangers, [401; 3], "{route}");
        let mark = |status: &u16| match status {
            200..300 => 'y',
            400 => '!',
            403 => '-',
            404 => '?',
            _ => panic!("{route} answered {of_callers:?}"),
        };
        let found: String = of_callers.iter().map(mark).collect();
        if *route == "DELETE /session" {
            callers = fixture.callers().await;
        }
        if found != *expected {
            wrong.push(format!("{route} {body}: expected {expected}, found {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn public_routes_answer_everyone_alike() {
    let fixture = Fixture::new().await;
    let everyone = [fixture.callers().await, fixture.strangers.clone()].concat();
    for (status, route, body) in PUBLIC {
        let statuses = fixture.try_route(&everyone, route, body).await;
        assert_eq!(statuses, vec![*status; everyone.len()], "{route}");
    }
}

#[tokio::test]
async fn the_credential_decides_each_kind_on_both_append_routes() {
    let fixture = Fixture::new().await;
    let run = &fixture.run;
    let kinds = [
        ("conversation", chat("hello")),
        (
            "conversation",
            json!({"type": "chat", "text": "hello", "notice": true, "attribution": {"name": "Grace"}}),
        ),
        ("run_transcript", json!({"type": "pi.assistant", "text": "hello"})),
        ("run_transcript", json!({"type": "pi.anything"})),
        ("run_transcript", json!({"type": "signal.thread.status_changed", "status": "running"})),
        ("run_transcript", json!({"type": "signal.thread.pi_heartbeat"})),
        ("run_transcript", json!({"type": "signal.thread.coding_session_started"})),
        ("run_transcript", json!({"type": "signal.thread.pi_failed"})),
        ("runtime_fact", run.pair("completed")[0].clone()),
        ("runtime_fact", run.pair("completed")[1].clone()),
        ("runtime_fact", json!({"type": "signal.dispatch.completed"})),
        ("runtime_fact", json!({"type": "signal.member.role_changed", "role": "owner"})),
        ("runtime_fact", json!({"type": "signal.entry.redacted"})),
        ("runtime_fact", json!({"type": "signal.never.heard_of"})),
    ];
    let callers = fixture.callers().await;
    for (tier, payload) in &kinds {
        // The columns are those of the route matrix.
        let threads = match *tier {
            "runtime_fact" => [(&run.parent, "------?-?---"), (&run.thread, "------?--?--")],
            _ => [(&run.parent, "-yyyy-?y?-yy"), (&run.thread, "-yyyy-?yy?yy")],
        };
        for ((thread, expected), route) in
            threads.iter().flat_map(|thread| [(thread, "entries"), (thread, "stream")])
        {
            let path = format!("/threads/{thread}/{route}");
            for (caller, expected) in callers.iter().zip(expected.chars()) {
                let reply = caller.post(&path, payload.clone()).await;
                match expected {
                    'y' => {
                        reply.ok();
                        let newest = caller
                            .get(&format!("/threads/{thread}/entries?order=newest&limit=1"))
                            .await
                            .items();
                        assert_eq!(
                            (text(&newest[0]["authorId"]), &newest[0]["payload"]),
                            (&*caller.id, payload)
                        );
                    }
                    '-' => assert_eq!(reply.problem(403, "forbidden")["tier"], *tier),
                    _ => drop(reply.problem(404, "not_found")),
                }
            }
            for stranger in &fixture.strangers {
                stranger.post(&path, payload.clone()).await.is(401);
            }
        }
    }
}

#[tokio::test]
async fn no_request_can_obtain_the_systems_authority() {
    let world = World::new().await;
    assert!(
        byline_access::SystemAuthority::take().is_none(),
        "the running server left it to be taken"
    );

    let (owner, system) = (&world.owner, world.system_id().await);
    owner.post(&format!("/bots/{system}/keys"), json!({"name": "mine"})).await.is(404);
    owner.post("/keys", json!({"name": "mine", "holderId": system})).await.is(400);
    owner.patch(&format!("/members/{system}"), json!({"role": "owner"})).await.is(403);
    owner.delete(&format!("/members/{system}")).await.is(403);
    owner.post("/bots", json!({"name": "System"})).await.problem(409, "name_taken");
    world.stranger().sign_in("system", PASSWORD).await.is(401);

    // The request handlers' crate cannot even name the type.
    let manifest = include_str!("../../../../byline-server/Cargo.toml");
    assert!(!manifest.contains("byline-access") && !manifest.contains("byline-store"));
}
