//! A hosted bot, `caller`, whose model makes the one call that it is asked for and repeats the result.

use axum::{Json, Router, routing};

use super::*;

async fn complete(Json(request): Json<Value>) -> ([(&'static str, &'static str); 1], String) {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    let content = text(&last["content"]);
    let delta = if last["role"] == "tool" {
        json!({"content": content})
    } else {
        let asking: Value = serde_json::from_str(content.lines().last().unwrap()).unwrap();
        let (name, arguments) = text(&asking["text"])["@caller ".len()..].split_once(' ').unwrap();
        let function = json!({"name": name, "arguments": arguments});
        json!({"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": function}]})
    };
    let frame = json!({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]});
    ([("content-type", "text/event-stream")], format!("data: {frame}\n\ndata: [DONE]\n\n"))
}

impl World {
    /// Adds the bot, and an environment called `online` that has an allowed host.
    pub async fn add_caller(&self) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/chat/completions", routing::post(complete));
        tokio::spawn(byline_server::listen(listener, router, 20_000, CancellationToken::new()));
        let model = json!({"name": "caller", "api": "openai", "baseUrl": url, "model": "m"});
        self.owner.post("/models", model).await.ok();
        self.owner.post("/bots", json!({"name": "caller", "model": "caller"})).await.ok();
        let agent = json!({"protocol": "command", "command": ["true"]});
        let online = json!({"name": "online", "agent": agent, "allowedHosts": ["127.0.0.1:1"]});
        self.owner.post("/environments", online).await.ok();
    }
}

impl User {
    /// Has the bot make a call in a new private thread, and gives the first entry there of this kind.
    pub async fn have_called(&self, tool: &str, arguments: Value, kind: &str) -> Value {
        let thread = self.private_thread().await;
        self.say(&thread, &format!("@caller {tool} {arguments}")).await;
        of_kind(&self.wait_for(&thread, kind, 1).await, kind)[0].clone()
    }

    pub async fn waiting_call(&self) -> Value {
        let arguments = json!({"environment": "online", "command": "true"});
        let waiting = self.have_called("run_command", arguments, "signal.call.waiting").await;
        self.get(&format!("/calls/{}", text(&waiting["payload"]["callId"]))).await.ok()
    }
}
