use reqwest::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::harness::*;

#[tokio::test]
async fn a_bad_body_is_named_and_stores_nothing_on_either_route() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let deep = format!(r#"{{"type": "pi.x", "a": {}{}}}"#, "[".repeat(64), "]".repeat(64));
    let cases: [(Vec<u8>, u16, &str, &str); 10] = [
        (br#"{"type": "chat", "#.into(), 400, "invalid_json", "line 1"),
        (Vec::new(), 400, "invalid_json", "EOF"),
        (b"{\"type\": \"chat\", \"text\": \"\xff\"}".into(), 400, "invalid_utf8", "UTF-8"),
        (br#"{"type": "chat", "text": "a\u0000"}"#.into(), 400, "nul_character", "NUL"),
        (br#"{"type": "Chat", "text": "a"}"#.into(), 400, "unknown_kind", "Chat"),
        (br#"{"type": "chat", "text": "a", "colour": 1}"#.into(), 400, "invalid_input", "colour"),
        (
            br#"[{"type": "pi.x"}, {"type": "chat", "text": 5}]"#.into(),
            400,
            "invalid_input",
            "entry 2: text",
        ),
        (deep.into(), 400, "too_deep", "64"),
        (chat(&"x".repeat(1 << 20)).to_string().into(), 413, "too_large", "1 MiB"),
        (json!(vec![chat("x"); 1001]).to_string().into(), 413, "too_large", "1000"),
    ];
    for (body, status, code, cause) in cases {
        for route in ["entries", "stream"] {
            let request = owner.request(Method::POST, &format!("/threads/{thread}/{route}"));
            let reply =
                Reply::to(request.header("content-type", "application/json").body(body.clone()))
                    .await;
            let problem = reply.problem(status, code);
            assert!(text(&problem["detail"]).contains(cause), "{problem}");
        }
    }
    assert!(owner.entries(&thread).await.is_empty());
}

#[tokio::test]
async fn a_request_past_the_limit_is_refused_before_its_body_is_sent() {
    let world = World::new().await;
    let mut socket = tokio::net::TcpStream::connect(&world.config.listen).await.unwrap();
    let head = format!(
        "POST /api/v1/workspaces/main/threads HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {}\r\n\
         Content-Length: 33554433\r\n\r\n",
        world.owner.token
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut status_line = [0; 12];
    socket.read_exact(&mut status_line).await.unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 413");
}

#[tokio::test]
async fn bad_paths_queries_and_fields_are_problems() {
    let world = World::new().await;
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let gets = [
        ("/threads?limit=0", 400, "invalid_input"),
        ("/threads?limit=1001", 400, "invalid_input"),
        ("/threads?limit=x", 400, "invalid_input"),
        ("/threads?colour=red", 400, "invalid_input"),
        ("/threads?after=x", 400, "invalid_cursor"),
        ("/threads?after=%00", 400, "nul_character"),
        ("/threads/%00", 404, "not_found"),
        ("/threads/%ff", 404, "not_found"),
        ("/nothing", 404, "no_route"),
        ("/join", 405, "method_not_allowed"),
        (&format!("/threads/{thread}/stream?offset=abc"), 400, "invalid_offset"),
        (&format!("/threads/{thread}/stream?offset=9999999999999999"), 400, "invalid_offset"),
        (&format!("/threads/{thread}/stream?live=sse"), 400, "invalid_offset"),
        (&format!("/threads/{thread}/stream?offset=-1&live=yes"), 400, "invalid_input"),
    ];
    for (path, status, code) in gets {
        owner.get(path).await.problem(status, code);
    }
    for body in [
        json!({}),
        json!(["t"]),
        json!({"title": " "}),
        json!({"title": "a\nb"}),
        json!({"title": "t", "x": 1}),
    ] {
        owner.post("/threads", body).await.problem(400, "invalid_input");
    }
    owner.in_workspace("%00").get("/me").await.is(401);
}

#[tokio::test]
async fn a_flood_from_one_credential_leaves_the_others_alone() {
    let world = World::with(|config| config.rate_limit = 5).await;
    let other = world.person("mia", "member").await;
    let replies = futures_util::future::join_all((0..100).map(|_| world.owner.get("/me"))).await;
    let refused = replies.into_iter().find(|reply| reply.status != 200).unwrap();
    assert_eq!(refused.header("retry-after"), "1");
    refused.problem(429, "too_fast");
    other.get("/me").await.ok();

    world.clock.advance(std::time::Duration::from_secs(1));
    world.owner.get("/me").await.ok();
}
