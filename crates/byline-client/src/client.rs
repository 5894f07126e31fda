use std::time::{Duration, Instant};

use byline_types::Backoff;
use byline_types::api::{self, Method, NewKey, Nothing, PathParams, Payloads, Route, SignIn};
use byline_types::entry::{Entry, Payload};
use byline_types::id::{AttachmentId, PrincipalId, RunId, ThreadId};
use reqwest::header::{COOKIE, HeaderMap, SET_COOKIE};
use reqwest::{RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::Error;

const BACKOFF: Backoff =
    Backoff { first: Duration::from_millis(100), factor: 2, longest: Duration::from_secs(2) };

/// One credential's way into one workspace. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    workspace: String,
    credential: Credential,
    patience: Duration,
}

#[derive(Clone)]
enum Credential {
    Token(String),
    Cookie(String),
}

impl Client {
    pub fn new(url: &str, workspace: &str, token: &str) -> Result<Self, Error> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = parsed
            .ok_or_else(|| Error::Address(url.into()))?
            .as_str()
            .trim_end_matches('/')
            .to_owned();
        let builder = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(Duration::from_secs(90))
            .redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            http: builder
                .build()
                .map_err(|error| Error::Unreachable { url: url.clone(), source: error.into() })?,
            url,
            workspace: workspace.into(),
            credential: Credential::Token(token.trim().into()),
            patience: Duration::from_secs(3),
        })
    }

    /// The same server and workspace, with another key or token.
    pub fn with_token(&self, token: &str) -> Self {
        Self { credential: Credential::Token(token.into()), ..self.clone() }
    }

    /// Sets how long a call keeps trying through passing faults. The default is 3 seconds.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    /// Calls a route. Each POST carries an idempotency key, so trying again never doubles it.
    pub async fn call<P, I, O>(
        &self,
        route: Route<P, I, O>,
        params: P,
        input: &I,
    ) -> Result<O, Error>
    where
        P: PathParams,
        I: Serialize,
        O: DeserializeOwned,
    {
        let request = self.request(route.method, route.path, &params.to_segments());
        let request = match route.method.has_body() {
            true => once(request).json(input),
            false => request.query(input),
        };
        self.fetch(request).await?.json()
    }

    /// Calls a route that takes no input.
    pub async fn get<P: PathParams, O: DeserializeOwned>(
        &self,
        route: Route<P, Nothing, O>,
        params: P,
    ) -> Result<O, Error> {
        self.call(route, params, &Nothing {}).await
    }

    /// Appends a batch, which is stored whole or not at all.
    pub async fn append(
        &self,
        thread: ThreadId,
        payloads: Vec<Payload>,
    ) -> Result<Vec<Entry>, Error> {
        Ok(self.call(api::APPEND, thread, &Payloads::Many(payloads)).await?.items)
    }

    /// Hands each piece of the audit view's export to `write`, as it arrives.
    pub async fn export_audit<E: From<Error>>(
        &self,
        query: &api::AuditQuery,
        mut write: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let request = self.request(Method::Get, api::AUDIT_EXPORT_PATH, &[]).query(query);
        let mut response = self.send(request, |response| async { Ok(response) }).await?;
        while let Some(piece) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            write(&piece)?;
        }
        Ok(())
    }

    /// A run's patch, as `git apply` reads it. It is empty if the run changed nothing.
    pub async fn patch(&self, run: RunId) -> Result<Vec<u8>, Error> {
        self.download(api::PATCH_PATH, run.to_string()).await
    }

    /// An attached file's content.
    pub async fn attachment(&self, id: AttachmentId) -> Result<Vec<u8>, Error> {
        self.download(api::ATTACHMENT_CONTENT_PATH, id.to_string()).await
    }

    /// Stores a file in a thread. A `chat` shows it by naming its id in `attachments`.
    pub async fn attach(
        &self,
        thread: ThreadId,
        name: &str,
        content: &[u8],
    ) -> Result<api::Attachment, Error> {
        let request = self.request(Method::Post, api::ATTACH_PATH, &[thread.to_string()]);
        self.fetch(once(request).query(&[("name", name)]).body(content.to_vec())).await?.json()
    }

    /// Sets the picture of the caller, or of a bot that they manage.
    pub async fn set_picture(
        &self,
        member: PrincipalId,
        file: &[u8],
    ) -> Result<api::Member, Error> {
        let request = self.request(Method::Post, api::PICTURE_PATH, &[member.to_string()]);
        self.fetch(request.body(file.to_vec())).await?.json()
    }

    async fn download(&self, path: &str, id: String) -> Result<Vec<u8>, Error> {
        Ok(self.fetch(self.request(Method::Get, path, &[id])).await?.body)
    }

    /// Signs in with a password for just long enough to make a key.
    pub async fn key_for(&self, sign_in: &SignIn, key: &NewKey) -> Result<api::Key, Error> {
        let request = self.request(Method::Post, api::SIGN_IN.path, &[]).json(sign_in);
        let response = self.send(request, |response| async { Ok(response) }).await?;
        let cookie = response
            .headers()
            .get(SET_COOKIE)
            .and_then(|value| value.to_str().ok()?.split(';').next());
        let session = Self {
            credential: Credential::Cookie(cookie.unwrap_or_default().into()),
            ..self.clone()
        };
        let key = session.call(api::CREATE_KEY, (), key).await;
        session.get(api::SIGN_OUT, ()).await?;
        key
    }

    pub(crate) fn request(
        &self,
        method: Method,
        path: &str,
        segments: &[String],
    ) -> RequestBuilder {
        let escape =
            |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let mut values = segments.iter();
        let parts = path.split('/').map(|part| match part.starts_with('{') {
            true => values.next().map(|value| escape(value)).unwrap_or_default(),
            false => part.to_owned(),
        });
        let path = parts.collect::<Vec<_>>().join("/");
        let url = format!("{}{}/{}{path}", self.url, api::WORKSPACES, escape(&self.workspace));
        let request = match method {
            Method::Get => self.http.get(url),
            Method::Post => self.http.post(url),
            Method::Patch => self.http.patch(url),
            Method::Delete => self.http.delete(url),
        };
        match &self.credential {
            Credential::Token(token) => request.bearer_auth(token),
            Credential::Cookie(cookie) => request.header(COOKIE, cookie),
        }
    }

    /// Sends a request and receives its whole answer. It is not generic, so it is compiled once.
    pub(crate) async fn fetch(&self, request: RequestBuilder) -> Result<Answer<'_>, Error> {
        self.send(request, |response| self.receive(response)).await
    }

    /// Sends a request and reads its answer, trying again through passing faults.
    async fn send<T, F: Future<Output = Result<T, Error>>>(
        &self,
        request: RequestBuilder,
        read: impl Fn(Response) -> F,
    ) -> Result<T, Error> {
        let (started, mut attempts) = (Instant::now(), 0);
        loop {
            attempts += 1;
            let pause = BACKOFF.after(attempts);
            let sent = match request.try_clone() {
                Some(copy) => copy.send().await,
                // Only a request that could not be built has no copy, and sending it says why.
                None => {
                    return read(request.send().await.map_err(|error| self.unreachable(error))?)
                        .await;
                }
            };
            let outcome = match sent {
                Err(error) => Err(self.unreachable(error)),
                Ok(response) if response.status().is_success() => read(response).await,
                Ok(response) => {
                    let problem = self.receive(response).await.and_then(|answer| answer.json());
                    Err(problem.map_or_else(|error| error, Error::Problem))
                }
            };
            match outcome {
                Err(error) if error.is_passing() && started.elapsed() + pause <= self.patience => {}
                outcome => return outcome,
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn receive(&self, mut response: Response) -> Result<Answer<'_>, Error> {
        let (status, headers) =
            (response.status().as_u16(), std::mem::take(response.headers_mut()));
        let body = response.bytes().await.map_err(|error| self.unreachable(error))?;
        Ok(Answer { url: &self.url, status, headers, body: body.into() })
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        Error::Unreachable { url: self.url.clone(), source: error.without_url().into() }
    }
}

/// Gives a write an idempotency key, which every attempt at it shares.
fn once(request: RequestBuilder) -> RequestBuilder {
    request.header("Idempotency-Key", uuid::Uuid::now_v7().to_string())
}

pub(crate) struct Answer<'a> {
    url: &'a str,
    status: u16,
    pub headers: HeaderMap,
    body: Vec<u8>,
}

impl Answer<'_> {
    pub(crate) fn json<O: DeserializeOwned>(&self) -> Result<O, Error> {
        let json = if self.body.is_empty() { b"null".as_slice() } else { &self.body };
        serde_json::from_slice(json)
            .map_err(|_| Error::Unexpected { url: self.url.into(), status: self.status })
    }
}
