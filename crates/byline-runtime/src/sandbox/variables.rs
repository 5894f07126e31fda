//! What an agent is told of its surroundings: its variables, and the settings of `pi`.

use std::path::Path;

use byline_types::api::{ModelApi, NewEnvironment};
use byline_types::id::{RunId, ThreadId};
use byline_workspace::agents::models::Endpoint;

use super::init::ADDRESS;
use super::paths::{HOME, RUNTIME_DIR, TOOLS};
use super::pi_settings;

pub(super) type Variables = Vec<(String, String)>;

fn owned<const N: usize>(pairs: [(&str, &str); N]) -> Variables {
    pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// For every process in an environment, its set-up included.
pub(super) fn common(environment: &NewEnvironment) -> Variables {
    let mounted: String = environment.mounts.iter().map(|mount| format!("{mount}/bin:")).collect();
    let path = format!("{TOOLS}/bin:{mounted}/usr/local/bin:/usr/bin:/bin");
    let mut variables =
        owned([("PATH", &path), ("HOME", HOME), ("USER", "agent"), ("LANG", "C.UTF-8")]);
    if !environment.allowed_hosts.is_empty() {
        let names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
        variables.extend(names.map(|name| (name.into(), format!("http://{ADDRESS}"))));
    }
    if environment.repository.is_some() {
        for role in ["AUTHOR", "COMMITTER"] {
            variables.push((format!("GIT_{role}_NAME"), "agent".into()));
            variables.push((format!("GIT_{role}_EMAIL"), "agent@byline.invalid".into()));
        }
    }
    variables.extend(environment.variables.clone());
    variables
}

pub(super) fn of_run(workspace: &str, thread: ThreadId, token: &str) -> Variables {
    owned([
        ("BYLINE_URL", &format!("http://{ADDRESS}")),
        ("BYLINE_WORKSPACE", workspace),
        ("BYLINE_THREAD", &thread.to_string()),
        ("BYLINE_TOKEN", token),
    ])
}

/// The names that the providers' own libraries read. They insist on a key, and get the run's token.
pub(super) fn of_model(model: &Endpoint, token: &str) -> Variables {
    let [url, key, name] = match model.api {
        ModelApi::Anthropic => ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_MODEL"],
        _ => ["OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"],
    };
    owned([(url, &base_url(model)), (key, token), (name, &model.model)])
}

fn base_url(model: &Endpoint) -> String {
    format!("http://{ADDRESS}/model{}", if model.api == ModelApi::Anthropic { "" } else { "/v1" })
}

/// Points `pi` at the gateway, and gives the arguments and variables that go with that.
pub(super) fn for_pi(
    runtime_dir: &Path,
    model: Option<&Endpoint>,
    session: RunId,
) -> std::io::Result<(Vec<String>, Variables)> {
    let sessions = format!("{HOME}/.pi-sessions");
    let mut flags = [
        "--mode",
        "rpc",
        "--offline",
        "--session-dir",
        &sessions,
        "--session-id",
        &session.to_string(),
    ]
    .map(String::from)
    .to_vec();
    let Some(model) = model else { return Ok((flags, Vec::new())) };
    let folder = runtime_dir.join("pi");
    std::fs::create_dir(&folder)?;
    std::fs::write(
        folder.join("models.json"),
        pi_settings::models(model, &base_url(model)).to_string(),
    )?;
    std::fs::write(folder.join("settings.json"), pi_settings::settings(model).to_string())?;
    flags.extend(["--provider", "byline", "--model", &model.model].map(String::from));
    Ok((flags, owned([("PI_CODING_AGENT_DIR", &format!("{RUNTIME_DIR}/pi"))])))
}
