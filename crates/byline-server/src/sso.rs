//! OpenID Connect: the authorization code flow, with PKCE, against the operator's one provider.

use std::time::{Duration, Instant};

use axum::extract::{Query, RawQuery};
use axum::http::header::SET_COOKIE;
use axum::http::{Method, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use byline_core::name;
use byline_types::api::{self, Nothing, SsoOffer, SsoRedirect, WORKSPACES};
use byline_types::id::PrincipalId;
use byline_types::{Invalid, Timestamp};
use byline_workspace::Error;
use byline_workspace::people::sso::{self, Identity};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, TokenResponse,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::{Api, reply};
use crate::incoming::Incoming;
use crate::problem::{Answer, Failure};
use crate::sessions::{cookie, session_cookie};
use crate::sso_provider::Provider;
use crate::state::Server;

/// The one address to register with the provider, whatever the workspace.
pub(crate) const CALLBACK: &str = "/sso/callback";
const ATTEMPT_COOKIE: &str = "byline_sso";
const ATTEMPT_LIFE: Duration = Duration::from_secs(10 * 60);
/// The provider's settings and keys are fetched again after this long.
const FRESH: Duration = Duration::from_secs(60);
const REQUEST_TIME: Duration = Duration::from_secs(10);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// What the browser carries, sealed, from the start of an attempt to its end.
#[derive(Serialize, Deserialize)]
struct Attempt {
    state: String,
    nonce: String,
    verifier: String,
    links: Option<PrincipalId>,
    expires_at: Timestamp,
}

#[derive(Deserialize)]
pub(crate) struct Reply {
    state: Option<String>,
    code: Option<String>,
}

pub(crate) fn mount(api: &mut Api) {
    api.custom(api::GET_SSO, async |incoming: Incoming| {
        reply(
            200,
            &SsoOffer {
                name: incoming.server.sso.as_ref().map(|provider| provider.settings.name.clone()),
            },
        )
    });
    api.custom(api::SSO_SIGN_IN, async |incoming: Incoming| {
        incoming.check_origin()?;
        begin(incoming, None).await
    });
    api.custom(api::SSO_LINK, async |mut incoming: Incoming| {
        let (caller, (), Nothing {}) = incoming.open().await?;
        let person = incoming.server.workspaces.read(&caller, sso::linker).await?;
        begin(incoming, Some(person)).await
    });
    api.read(api::GET_SSO_LINK, sso::get);
    api.write(api::SSO_UNLINK, sso::unlink);
    let description = json!({
        "summary": "Takes the provider's answer, and sends the browser to the workspace's page.",
        "security": [],
        "responses": {"303": {"description": "The page, whose query has the outcome in `sso`"}},
    });
    api.foreign(("SSO_RETURN", Method::GET, api::SSO_RETURN_PATH), description, finish);
}

fn provider_failed(error: impl std::error::Error + 'static) -> Failure {
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let cause = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    tracing::error!(cause, "single sign-on failed");
    Failure::new(
        StatusCode::BAD_GATEWAY,
        "provider_failed",
        "the sign-on provider failed; the server's log has the cause",
    )
}

async fn http(request: HttpRequest) -> std::io::Result<HttpResponse> {
    let client = byline_runtime::http::client().map_err(std::io::Error::other)?;
    let exchange = async {
        let mut request = reqwest::Request::try_from(request)?;
        *request.timeout_mut() = Some(REQUEST_TIME);
        let answer = client.execute(request).await?;
        let mut response = HttpResponse::default();
        (*response.status_mut(), *response.headers_mut()) =
            (answer.status(), answer.headers().clone());
        *response.body_mut() = answer.bytes().await?.into();
        reqwest::Result::Ok(response)
    };
    exchange.await.map_err(std::io::Error::other)
}

async fn client(server: &Server) -> Answer<Client> {
    let none = || Invalid::new("no_sso", "the operator has not set up single sign-on");
    let Provider { settings, discovered } = server.sso.as_ref().ok_or_else(none)?;
    let mut discovered = discovered.lock().await;
    let metadata = match discovered.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
        Some((_, metadata)) => metadata.clone(),
        None => {
            let issuer = IssuerUrl::new(settings.issuer.clone()).map_err(provider_failed)?;
            let metadata = CoreProviderMetadata::discover_async(issuer, &http)
                .await
                .map_err(provider_failed)?;
            discovered.insert((Instant::now(), metadata)).1.clone()
        }
    };
    let callback =
        RedirectUrl::new(format!("{}{CALLBACK}", server.workspaces.settings().public_url));
    let (id, secret) = (
        ClientId::new(settings.client_id.clone()),
        settings.client_secret.clone().map(ClientSecret::new),
    );
    // A provider that names no method takes the secret in a header.
    let is_in_body = metadata.token_endpoint_auth_methods_supported().is_some_and(|methods| {
        methods.contains(&CoreClientAuthMethod::ClientSecretPost)
            && !methods.contains(&CoreClientAuthMethod::ClientSecretBasic)
    });
    Ok(CoreClient::from_provider_metadata(metadata, id, secret)
        .set_auth_type(if is_in_body { AuthType::RequestBody } else { AuthType::BasicAuth })
        .set_redirect_uri(callback.map_err(provider_failed)?))
}

async fn begin(incoming: Incoming, links: Option<PrincipalId>) -> Answer {
    let (slug, workspaces) = (name::slug(&incoming.slug)?, &incoming.server.workspaces);
    let state = CsrfToken::new(format!("{slug}.{}", CsrfToken::new_random().secret()));
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let (url, state, nonce) = client(&incoming.server)
        .await?
        .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, Nonce::new_random)
        .set_pkce_challenge(challenge)
        .url();
    let attempt = Attempt {
        state: state.into_secret(),
        nonce: nonce.secret().clone(),
        verifier: verifier.into_secret(),
        links,
        expires_at: workspaces.clock().now() + ATTEMPT_LIFE,
    };
    let sealed = sso::seal_for_browser(workspaces, &json!(attempt).to_string())?;
    let cookie = cookie(&incoming, (ATTEMPT_COOKIE, sealed), ATTEMPT_LIFE);
    Ok(([(SET_COOKIE, cookie)], reply(200, &SsoRedirect { url: url.into() })?).into_response())
}

/// A workspace's cookies are sent only under its own path, so the answer is passed on to there.
pub(crate) async fn callback(
    Query(reply): Query<Reply>,
    RawQuery(query): RawQuery,
) -> Answer<Redirect> {
    let state = reply.state.unwrap_or_default();
    let slug = name::slug(state.split('.').next().unwrap_or_default())
        .map_err(|_| Invalid::input("state is not one of Byline's"))?;
    Ok(Redirect::to(&format!(
        "{WORKSPACES}/{slug}{}?{}",
        api::SSO_RETURN_PATH,
        query.unwrap_or_default()
    )))
}

async fn finish(mut incoming: Incoming) -> Answer {
    let home = format!("/w/{}", name::slug(&incoming.slug)?);
    let mut cookies = vec![cookie(&incoming, (ATTEMPT_COOKIE, String::new()), Duration::ZERO)];
    let page = match link_or_sign_in(&mut incoming).await {
        Ok(Some(session)) => {
            cookies.push(session);
            home
        }
        Ok(None) => format!("{home}/settings/account?sso=linked"),
        Err(failure) => format!("{home}?sso={}", failure.problem().code),
    };
    Ok((AppendHeaders(cookies.into_iter().map(|cookie| (SET_COOKIE, cookie))), Redirect::to(&page))
        .into_response())
}

/// Links the identity, or gives the cookie of the person whom it is linked to.
async fn link_or_sign_in(incoming: &mut Incoming) -> Answer<Option<String>> {
    let (server, Reply { state, code }) = (incoming.server.clone(), incoming.query()?);
    let opened = incoming
        .cookie(ATTEMPT_COOKIE)
        .and_then(|sealed| sso::open_from_browser(&server.workspaces, sealed));
    let attempt = opened.and_then(|text| serde_json::from_str::<Attempt>(&text).ok());
    let attempt = attempt.filter(|attempt| {
        Some(&attempt.state) == state.as_ref()
            && attempt.expires_at > server.workspaces.clock().now()
    });
    let attempt = attempt.ok_or_else(|| {
        Invalid::new("expired", "this browser did not begin this attempt, or took too long")
    })?;
    let code = code.ok_or_else(|| Invalid::new("declined", "the provider did not sign you in"))?;

    let client = client(&server).await?;
    let exchange = client.exchange_code(AuthorizationCode::new(code)).map_err(provider_failed)?;
    let tokens = exchange
        .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier))
        .request_async(&http)
        .await
        .map_err(provider_failed)?;
    let token = tokens
        .id_token()
        .ok_or_else(|| provider_failed(std::io::Error::other("it gave no ID token")))?;
    let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
    let claims = token.claims(&verifier, &Nonce::new(attempt.nonce)).map_err(provider_failed)?;
    // A token for several audiences has to say that Byline is the one that it was issued to.
    let party = claims.authorized_party();
    if party.map_or(claims.audiences().len() > 1, |party| party != client.client_id()) {
        return Err(provider_failed(std::io::Error::other(
            "the ID token's azp is not this client",
        )));
    }
    let identity =
        Identity { issuer: claims.issuer().to_string(), subject: claims.subject().to_string() };

    let Some(person) = attempt.links else {
        return match sso::sign_in_as(&server.workspaces, &incoming.slug, identity).await {
            Err(error @ Error::Unauthenticated(_)) => {
                Err(Invalid::new("not_linked", error.to_string()).into())
            }
            session => Ok(Some(session_cookie(incoming, session?.secret))),
        };
    };
    server
        .workspaces
        .write(&incoming.caller().await?, move |op| sso::link(op, person, identity))
        .await?;
    Ok(None)
}
