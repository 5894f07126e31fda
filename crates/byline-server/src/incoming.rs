//! A request to a workspace's route: its credential, path, query and body.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, FromRequestParts, RawPathParams, Request};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use byline_types::api::PathParams;
use byline_types::{Invalid, json, limits};
use byline_workspace::{Caller, Error, Presented};
use bytes::Bytes;
use futures_util::StreamExt;
use ipnet::IpNet;
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};
use tokio::time::Instant;

use crate::problem::{Answer, Failure};
use crate::state::Server;

pub(crate) const SESSION_COOKIE: &str = "byline_session";

/// A sender that pauses for this long is given up on.
const BODY_PAUSE: Duration = Duration::from_secs(20);
/// And so is one that keeps sending, but slower than 10 kB a second.
const SLOWEST_BYTE: Duration = Duration::from_micros(100);
/// What large bodies may take between them. It is room for the largest, and as much as that parses to.
const BODIES_KIB: usize = 144 * 1024;
/// The same for bodies that are read before their sender is known, which take none of members' room.
const STRANGERS_KIB: usize = 384 * 1024;
static ROOM: Semaphore = Semaphore::const_new(BODIES_KIB);
static STRANGERS_ROOM: Semaphore = Semaphore::const_new(STRANGERS_KIB);
/// Larger bodies are parsed off the threads that serve other requests.
const PARSE_IN_PLACE: usize = 64 * 1024;

pub(crate) struct Incoming {
    pub server: Arc<Server>,
    pub parts: Parts,
    pub slug: String,
    segments: Vec<String>,
    body: Body,
    room: &'static Semaphore,
    reserved: Vec<SemaphorePermit<'static>>,
}

impl Incoming {
    pub(crate) async fn new(server: Arc<Server>, request: Request) -> Answer<Self> {
        let (mut parts, body) = request.into_parts();
        let params = RawPathParams::from_request_parts(&mut parts, &())
            .await
            .map_err(|_| Error::NotFound)?;
        let mut values = params.iter().map(|(_, value)| value.to_owned());
        let slug = values.next().unwrap_or_default();
        Ok(Self {
            segments: values.collect(),
            server,
            parts,
            slug,
            body,
            room: &ROOM,
            reserved: Vec::new(),
        })
    }

    pub(crate) fn header(&self, name: &str) -> Answer<Option<&str>> {
        let value = self.parts.headers.get(name).map(|value| value.to_str()).transpose();
        Ok(value.map_err(|_| Invalid::input(format!("the {name} header must be plain ASCII")))?)
    }

    /// The visitor's address. Each trusted proxy adds the one that it heard from to the end of
    /// `X-Forwarded-For`, and all before that is the visitor's own word.
    pub(crate) fn address(&self) -> IpAddr {
        let peer = self.parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let mut address = peer.map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
        let lines = self.parts.headers.get_all("x-forwarded-for").into_iter();
        for hop in lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b',')).rev() {
            let hop = str::from_utf8(hop).unwrap_or_default().trim();
            let is_trusted = |proxy: &IpNet| proxy.contains(&address.to_canonical());
            match hop.parse().or(hop.parse().map(|with_port: SocketAddr| with_port.ip())) {
                Ok(earlier) if self.server.trusted_proxies.iter().any(is_trusted) => {
                    address = earlier
                }
                _ => break,
            }
        }
        address
    }

    pub(crate) fn has_params(&self) -> bool {
        !self.segments.is_empty()
    }

    /// An id that does not parse names nothing.
    pub(crate) fn params<P: PathParams>(&self) -> Answer<P> {
        Ok(P::from_segments(&self.segments).ok_or(Error::NotFound)?)
    }

    fn presented(&self) -> Answer<Presented<'_>> {
        let headers = &self.parts.headers;
        if let Some(value) = headers.get(AUTHORIZATION) {
            return match value.to_str().unwrap_or_default().split_once(' ') {
                Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                    Ok(Presented::Bearer(token.trim()))
                }
                _ => {
                    Err(Error::Unauthenticated("the Authorization header must be `Bearer KEY`")
                        .into())
                }
            };
        }
        let missing = Error::Unauthenticated("sign in, or send `Authorization: Bearer KEY`");
        Ok(Presented::Cookie(self.cookie(SESSION_COOKIE).ok_or(missing)?))
    }

    pub(crate) fn cookie(&self, name: &str) -> Option<&str> {
        let lines = self.parts.headers.get_all(COOKIE).into_iter();
        let lines = lines.filter_map(|line| str::from_utf8(line.as_bytes()).ok());
        lines
            .flat_map(cookie::Cookie::split_parse)
            .flatten()
            .find(|cookie| cookie.name() == name)?
            .value_raw()
    }

    /// Code in this process that already holds a caller may attach it to the request. Nothing on
    /// the wire can. That is how the access matrix tries each route as a turn and as a rule.
    pub(crate) async fn caller(&mut self) -> Answer<Caller> {
        if let Some(caller) = self.parts.extensions.remove() {
            return Ok(caller);
        }
        let (workspaces, presented) = (&self.server.workspaces, self.presented()?);
        if matches!(presented, Presented::Cookie(_)) && !self.parts.method.is_safe() {
            self.check_origin()?;
        }
        Ok(workspaces.authenticate(&self.slug, presented).await?)
    }

    pub(crate) fn has_foreign_origin(&self) -> Answer<bool> {
        let host = self.header(HOST.as_str())?;
        let public = &self.server.workspaces.settings().public_url;
        let ours = |origin: &str| {
            origin == public || origin.split_once("://").is_some_and(|(_, at)| Some(at) == host)
        };
        Ok(!self.header(ORIGIN.as_str())?.is_none_or(ours))
    }

    /// A browser attaches cookies to other sites' requests too, and says so in these headers.
    pub(crate) fn check_origin(&self) -> Answer<()> {
        let same_site = self
            .header("sec-fetch-site")?
            .is_none_or(|site| matches!(site, "same-origin" | "none"));
        if same_site && !self.has_foreign_origin()? {
            return Ok(());
        }
        let detail = "a page on another origin cannot write with your cookie; \
                      behind a proxy, pass the Host header on or set --public-url";
        Err(Failure::new(StatusCode::FORBIDDEN, "cross_origin", detail))
    }

    pub(crate) fn query<I: DeserializeOwned>(&self) -> Answer<I> {
        let query = self.parts.uri.query().unwrap_or_default();
        if query.contains("%00") {
            return Err(json::nul_refused().into());
        }
        let pairs =
            serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
        Ok(json::read(pairs).map_err(|invalid| invalid.at("the query"))?)
    }

    pub(crate) async fn bytes(&mut self, limit: usize) -> Answer<Bytes> {
        if self.parts.uri.query().is_some_and(|query| !query.is_empty()) {
            return Err(Invalid::input("this route takes a body, and no query").into());
        }
        self.receive(limit).await
    }

    pub(crate) fn may_be_large(&self) -> bool {
        self.body.size_hint().upper().is_none_or(|bytes| bytes > PARSE_IN_PLACE as u64)
    }

    pub(crate) async fn strangers_bytes(&mut self, limit: usize) -> Answer<Bytes> {
        self.room = &STRANGERS_ROOM;
        self.bytes(limit).await
    }

    /// Takes memory for a large body from what all requests share, until this one is answered.
    fn reserve(&mut self, bytes: usize) -> Answer<()> {
        let busy = |_| Error::TooFast {
            what: "too many large requests are under way",
            wait: Duration::ZERO,
        };
        self.reserved.push(self.room.try_acquire_many(bytes.div_ceil(1024) as u32).map_err(busy)?);
        Ok(())
    }

    pub(crate) async fn receive(&mut self, limit: usize) -> Answer<Bytes> {
        let too_large =
            || Invalid::too_large(format!("this request's body may be at most {limit} bytes"));
        if self.body.size_hint().lower() > limit as u64 {
            return Err(too_large().into());
        }
        let mut chunks = std::mem::take(&mut self.body).into_data_stream();
        let mut bytes = Vec::new();
        let stalled = |_| {
            Failure::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body is arriving too slowly")
        };
        let (mut deadline, mut reserved) = (Instant::now() + BODY_PAUSE, PARSE_IN_PLACE);
        while let Some(chunk) =
            tokio::time::timeout_at(deadline, chunks.next()).await.map_err(stalled)?
        {
            let chunk = chunk.map_err(|_| Invalid::input("the body was cut short"))?;
            if bytes.len() + chunk.len() > limit {
                return Err(too_large().into());
            }
            deadline =
                (deadline + SLOWEST_BYTE * chunk.len() as u32).min(Instant::now() + BODY_PAUSE);
            bytes.extend_from_slice(&chunk);
            if bytes.capacity() > reserved {
                self.reserve(
                    bytes.capacity() - std::mem::replace(&mut reserved, bytes.capacity()),
                )?;
            }
        }
        Ok(bytes.into())
    }

    /// Binds the caller to this request, if it has an idempotency key.
    pub(crate) fn repeatable(&self, caller: Caller, body: &[u8]) -> Answer<Caller> {
        let target = self.parts.uri.path_and_query().map_or("", |target| target.as_str());
        Ok(match self.header("idempotency-key")? {
            Some(label) if self.parts.method == Method::POST => {
                caller.with_retry(label, self.presented()?, [target.as_bytes(), body])?
            }
            _ => caller,
        })
    }

    pub(crate) async fn body<T: Send + 'static>(
        &mut self,
        caller: Caller,
        parse: fn(&[u8]) -> Result<T, Invalid>,
    ) -> Answer<(Caller, T)> {
        let bytes = self.bytes(limits::REQUEST_BYTES).await?;
        let caller = self.repeatable(caller, &bytes)?;
        if bytes.len() <= PARSE_IN_PLACE {
            return Ok((caller, parse(&bytes)?));
        }
        self.reserve_for_parsing(&bytes)?;
        // Boxed, so that one kind of task serves every route and is compiled once.
        let (answer, parsed) = oneshot::channel();
        let parsing: Box<dyn FnOnce() + Send> = Box::new(move || drop(answer.send(parse(&bytes))));
        tokio::task::spawn_blocking(parsing);
        Ok((caller, parsed.await.map_err(|error| Error::Internal(error.to_string()))??))
    }

    /// Reserves the memory that this JSON will parse to.
    fn reserve_for_parsing(&mut self, json: &[u8]) -> Answer<()> {
        let values = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
        self.reserve(values.min(limits::JSON_VALUES) * size_of::<serde_json::Value>())
    }

    /// The caller, the path's parameters, and the body or the query, checked in that order.
    pub(crate) async fn open<P, I>(&mut self) -> Answer<(Caller, P, I)>
    where
        P: PathParams,
        I: DeserializeOwned + Send + 'static,
    {
        let (caller, params) = (self.caller().await?, self.params()?);
        let (caller, input) = match self.parts.method {
            Method::POST | Method::PATCH => self.body(caller, object).await?,
            _ => (caller, self.query()?),
        };
        Ok((caller, params, input))
    }
}

/// Reads a JSON object. No body at all is an empty one.
pub(crate) fn object<I: DeserializeOwned>(bytes: &[u8]) -> Result<I, Invalid> {
    match json::parse(if bytes.is_empty() { b"{}" } else { bytes })? {
        object @ serde_json::Value::Object(_) => json::read(object),
        _ => Err(Invalid::input("the body must be a JSON object")),
    }
}
