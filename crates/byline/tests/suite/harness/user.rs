//! One credential's requests, in plain JSON, so that the tests hold the wire format still.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Events, PASSWORD, id, text};

#[derive(Clone)]
pub struct User {
    pub id: String,
    pub url: String,
    pub token: String,
    /// The id of the key that `token` is, if the test made it.
    pub key_id: String,
    slug: String,
    headers: Vec<(&'static str, String)>,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = response.text().await.unwrap();
        Self { status, headers, body: serde_json::from_str(&body).unwrap_or(body.into()) }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{} {}", self.status, self.body);
        self.body
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{:.500}", self.body.to_string());
        self
    }

    /// Checks that this is a problem, with this status and code.
    #[track_caller]
    pub fn problem(self, status: u16, code: &str) -> Value {
        assert_eq!(
            (self.status, self.body["code"].as_str()),
            (status, Some(code)),
            "{:.500}",
            self.body.to_string()
        );
        assert_eq!(self.header("content-type"), "application/problem+json");
        self.body
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn items(self) -> Vec<Value> {
        let body = self.ok();
        body.as_array().or(body["items"].as_array()).unwrap().clone()
    }
}

impl User {
    pub fn stranger(url: &str, slug: &str) -> Self {
        // No kept connections, so that none outlives a restart; and no certificates to load.
        let http = reqwest::Client::builder()
            .pool_max_idle_per_host(0)
            .tls_certs_only([])
            .no_proxy()
            .build()
            .unwrap();
        let (id, token, key_id) = Default::default();
        Self { id, token, key_id, url: url.into(), slug: slug.into(), headers: Vec::new(), http }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut user = self.clone();
        user.headers.retain(|(other, _)| *other != name);
        user.headers.push((name, value.into()));
        user
    }

    pub fn with_token(&self, token: &str) -> Self {
        let user = Self { token: token.into(), headers: Vec::new(), ..self.clone() };
        user.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn with_key(&self, key: &Value) -> Self {
        Self {
            id: text(&key["holderId"]).into(),
            key_id: id(key),
            ..self.with_token(text(&key["key"]))
        }
    }

    pub fn with_cookie(&self, welcome: Reply) -> Self {
        let cookie = welcome.header("set-cookie").split(';').next().unwrap().to_owned();
        let token = cookie.split_once('=').map_or("", |(_, secret)| secret).into();
        Self { id: id(&welcome.ok()), token, headers: vec![("cookie", cookie)], ..self.clone() }
    }

    pub fn in_workspace(&self, slug: &str) -> Self {
        Self { slug: slug.into(), ..self.clone() }
    }

    pub async fn identified(self) -> Self {
        Self { id: id(&self.get("/me").await.ok()), ..self }
    }

    pub async fn join(&self, code: &str, name: &str) -> Self {
        self.with_cookie(
            self.post("/join", json!({"code": code, "name": name, "password": PASSWORD})).await,
        )
    }

    pub async fn sign_in(&self, name: &str, password: &str) -> Reply {
        self.post("/session", json!({"name": name, "password": password})).await
    }

    /// The same person, with a new key that has these further fields.
    pub async fn with_new_key(&self, mut fields: Value) -> Self {
        fields["name"] = "test".into();
        self.with_key(&self.post("/keys", fields).await.ok())
    }

    /// A new outside bot that this person keeps, with a key.
    pub async fn outside_bot(&self, new: Value) -> Self {
        let bot = id(&self.post("/bots", new).await.ok());
        self.with_key(&self.post(&format!("/bots/{bot}/keys"), json!({"name": "test"})).await.ok())
    }

    /// A path under the workspace or, if it starts with `//`, under the server's root.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = match path.strip_prefix("//") {
            Some(path) => format!("{}/{path}", self.url),
            None => format!("{}/api/v1/workspaces/{}{path}", self.url, self.slug),
        };
        self.headers.iter().fold(self.http.request(method, url), |request, (name, value)| {
            request.header(*name, value)
        })
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    /// Every page of a list.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let (mut items, mut page) = (Vec::new(), self.get(path).await.ok());
        loop {
            items.append(page["items"].as_array_mut().unwrap());
            let Some(next) = page["next"].as_str() else { return items };
            page = Reply::to(self.request(Method::GET, path).query(&[("after", next)])).await.ok();
        }
    }

    pub async fn thread(&self) -> String {
        id(&self.post("/threads", json!({"title": "Launch"})).await.ok())
    }

    pub async fn private_thread(&self) -> String {
        id(&self.post("/threads", json!({"title": "Hiring", "private": true})).await.ok())
    }

    pub async fn grant(&self, resource: &str, to: &Self, level: &str) -> String {
        id(&self
            .post("/grants", json!({"resourceId": resource, "principalId": to.id, "level": level}))
            .await
            .ok())
    }

    pub async fn append(&self, thread: &str, payloads: Value) -> Reply {
        self.post(&format!("/threads/{thread}/entries"), payloads).await
    }

    /// Posts a chat, and returns its entry.
    pub async fn say(&self, thread: &str, text: &str) -> Value {
        self.append(thread, super::chat(text)).await.items().remove(0)
    }

    pub async fn entries(&self, thread: &str) -> Vec<Value> {
        self.list(&format!("/threads/{thread}/entries")).await
    }

    pub async fn events(&self, path: &str) -> Events {
        Events::new(self.request(Method::GET, path).send().await.unwrap())
    }

    /// Follows a thread from its start until it holds `count` entries of a kind, and returns all so far.
    pub async fn wait_for(&self, thread: &str, kind: &str, count: usize) -> Vec<Value> {
        let mut events = self.events(&format!("/threads/{thread}/stream?offset=-1&live=sse")).await;
        let mut entries = Vec::new();
        while super::of_kind(&entries, kind).len() < count {
            entries.extend(events.entries().await.expect("the stream ended"));
        }
        entries
    }
}
