//! The routes that set or clear the sign-in cookie.

use std::time::Duration;

use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse};
use byline_types::api::{Nothing, WORKSPACES};
use byline_workspace::people::sessions::{self, SESSION_LIFE, Session};
use cookie::{Cookie, SameSite};
use serde::de::DeserializeOwned;

use crate::api::reply;
use crate::incoming::{Incoming, SESSION_COOKIE, object};
use crate::problem::Answer;

/// Anyone can send these bodies, so they are kept small.
const UNAUTHENTICATED_BODY_BYTES: usize = 16 * 1024;
const BROWSER_COOKIE: &str = "byline_browser";
const BROWSER_LIFE: Duration = byline_types::time::DAY.saturating_mul(365);

pub(crate) async fn join(mut incoming: Incoming) -> Answer {
    let join = unauthenticated_body(&mut incoming).await?;
    let session = sessions::join(&incoming.server.workspaces, &incoming.slug, join).await?;
    signed_in_response(&incoming, session)
}

pub(crate) async fn sign_in(mut incoming: Incoming) -> Answer {
    let (sign_in, address) = (unauthenticated_body(&mut incoming).await?, incoming.address());
    let from = (address, incoming.cookie(BROWSER_COOKIE));
    let session =
        sessions::sign_in(&incoming.server.workspaces, &incoming.slug, from, sign_in).await?;
    signed_in_response(&incoming, session)
}

pub(crate) async fn sign_out(mut incoming: Incoming) -> Answer {
    let (caller, (), Nothing {}) = incoming.open().await?;
    incoming.server.workspaces.write(&caller, |op| sessions::sign_out(op, (), Nothing {})).await?;
    Ok((
        [(SET_COOKIE, cookie(&incoming, (SESSION_COOKIE, String::new()), Duration::ZERO))],
        reply(204, &())?,
    )
        .into_response())
}

pub(crate) async fn change_password(mut incoming: Incoming) -> Answer {
    let ((caller, (), change), address) = (incoming.open().await?, incoming.address());
    reply(
        204,
        &sessions::change_password(&incoming.server.workspaces, &caller, address, change).await?,
    )
}

async fn unauthenticated_body<I: DeserializeOwned>(incoming: &mut Incoming) -> Answer<I> {
    // Otherwise another site could sign a visitor in as someone of its choosing.
    incoming.check_origin()?;
    Ok(object(&incoming.bytes(UNAUTHENTICATED_BODY_BYTES).await?)?)
}

fn signed_in_response(incoming: &Incoming, session: Session) -> Answer {
    let browser =
        session.browser.map(|mark| cookie(incoming, (BROWSER_COOKIE, mark), BROWSER_LIFE));
    let cookies = [session_cookie(incoming, session.secret)].into_iter().chain(browser);
    let headers = AppendHeaders(cookies.map(|cookie| (SET_COOKIE, cookie)));
    Ok((headers, reply(201, &session.member)?).into_response())
}

pub(crate) fn session_cookie(incoming: &Incoming, secret: String) -> String {
    cookie(incoming, (SESSION_COOKIE, secret), SESSION_LIFE)
}

/// The cookie's path is its workspace's, so that one browser can be signed in to several.
pub(crate) fn cookie(incoming: &Incoming, named: (&str, String), life: Duration) -> String {
    Cookie::build(named)
        .path(format!("{WORKSPACES}/{}", incoming.slug))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(incoming.server.workspaces.settings().public_url.starts_with("https:"))
        .max_age(cookie::time::Duration::seconds(life.as_secs().cast_signed()))
        .to_string()
}
