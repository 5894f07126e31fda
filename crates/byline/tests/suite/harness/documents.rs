//! Shorthand for artifacts, proposals and tools.

use super::{Reply, User, Value, id, json};

impl User {
    pub async fn artifact(&self, kind: &str, content: Value) -> String {
        id(&self
            .post("/artifacts", json!({"kind": kind, "name": "Runbook", "content": content}))
            .await
            .ok())
    }

    pub async fn doc(&self, content: &str) -> String {
        self.artifact("doc", content.into()).await
    }

    pub async fn private_doc(&self, content: &str) -> String {
        id(&self
            .post(
                "/artifacts",
                json!({"kind": "doc", "name": "Pay", "content": content, "private": true}),
            )
            .await
            .ok())
    }

    pub async fn content(&self, artifact: &str) -> Value {
        self.get(&format!("/artifacts/{artifact}")).await.ok()["content"].take()
    }

    pub async fn edit(&self, artifact: &str, base: i64, content: impl Into<Value>) -> Reply {
        self.post(
            &format!("/artifacts/{artifact}/edits"),
            json!({"baseVersion": base, "content": content.into()}),
        )
        .await
    }

    pub async fn propose(&self, artifact: &str, base: i64, content: impl Into<Value>) -> String {
        id(&self
            .post(
                "/proposals",
                json!({"artifactId": artifact, "baseVersion": base, "content": content.into()}),
            )
            .await
            .ok())
    }

    pub async fn decide(&self, proposal: &str, verb: &str, body: Value) -> Reply {
        self.post(&format!("/proposals/{proposal}/{verb}"), body).await
    }

    pub async fn accept(&self, proposal: &str) -> Reply {
        self.decide(proposal, "accept", json!({})).await
    }

    /// Calls a tool over MCP, and gives its result or the reason why not.
    pub async fn tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        let answer = self
            .with_header("accept", "application/json, text/event-stream")
            .post("/mcp", call)
            .await
            .ok();
        match answer["result"]["isError"].as_bool() {
            Some(false) => Ok(answer["result"]["structuredContent"].clone()),
            _ => Err(super::text(&answer["result"]["content"][0]["text"]).into()),
        }
    }
}
