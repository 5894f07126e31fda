//! Pull requests at GitHub, GitLab and Forgejo. The repository's credential goes only to the API of
//! the repository's own host.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use byline_types::api::Forge;
use reqwest::header::{ACCEPT, AUTHORIZATION};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use url::Url;

use crate::http;

const REQUEST_TIME: Duration = Duration::from_secs(30);
const ANSWER_BYTES: usize = 8 * 1024 * 1024;
/// Forgejo lists pull requests with no filter on their branch, 50 at a time.
const FORGEJO_PAGES: usize = 40;

pub(super) struct PullRequest<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

pub(super) struct PullRequests<'a> {
    forge: Forge,
    credential: &'a str,
    owner: String,
    url: Url,
}

impl<'a> PullRequests<'a> {
    pub(super) fn of(forge: Forge, repository: &str, credential: &'a str) -> Result<Self> {
        let repository = Url::parse(repository.trim())?;
        let (origin, host) =
            (repository.origin().ascii_serialization(), repository.host_str().unwrap_or_default());
        let path = repository.path().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let segments: Vec<_> = path.split('/').collect();
        let [folders @ .., owner, name] = &segments[..] else {
            bail!("the repository's address does not end with OWNER/NAME");
        };
        let below: String = folders.iter().flat_map(|folder| ["/", folder]).collect();
        let url = match forge {
            Forge::GitHub if host == "github.com" || host.ends_with(".ghe.com") => {
                format!("https://api.{host}/repos/{owner}/{name}/pulls")
            }
            Forge::GitHub => format!("{origin}/api/v3/repos/{owner}/{name}/pulls"),
            Forge::GitLab => {
                format!("{origin}/api/v4/projects/{}/merge_requests", segments.join("%2F"))
            }
            _ => format!("{origin}{below}/api/v1/repos/{owner}/{name}/pulls"),
        };
        Ok(Self { forge, credential, owner: (*owner).into(), url: url.parse()? })
    }

    /// The address of the branch's open pull request, which is made if there is none. One that is
    /// open already has been updated by the push, and its words are left as people may have edited them.
    pub(super) async fn ensure(&self, new: PullRequest<'_>) -> Result<String> {
        let PullRequest { head, base, title, body } = new;
        let found = match self.find(head).await? {
            Some(found) => found,
            None => {
                let fields = match self.forge {
                    Forge::GitLab => {
                        json!({"source_branch": head, "target_branch": base, "title": title, "description": body})
                    }
                    _ => json!({"head": head, "base": base, "title": title, "body": body}),
                };
                match answer(self.request(Method::POST)?.json(&fields)).await {
                    Ok(made) => made,
                    // Its answer may have been lost, or someone may have just opened one.
                    Err(error) => self.find(head).await.ok().flatten().ok_or(error)?,
                }
            }
        };
        let page = found[if self.forge == Forge::GitLab { "web_url" } else { "html_url" }].as_str();
        let page = page.and_then(|page| Url::parse(page).ok());
        let page = page.filter(|page| matches!(page.scheme(), "http" | "https"));
        Ok(page.context("its answer has no web address")?.into())
    }

    /// A fork may have a branch of the same name.
    async fn find(&self, branch: &str) -> Result<Option<Value>> {
        let list =
            async |query: &[(&str, &str)]| match answer(self.request(Method::GET)?.query(query))
                .await?
            {
                Value::Array(items) => Ok(items),
                _ => Err(anyhow!("its answer is not a list of pull requests")),
            };
        Ok(match self.forge {
            Forge::GitHub => {
                let head = format!("{}:{branch}", self.owner);
                list(&[("state", "open"), ("head", &head)])
                    .await?
                    .into_iter()
                    .find(|one| one["head"]["ref"] == branch)
            }
            Forge::GitLab => {
                let open = list(&[("state", "opened"), ("source_branch", branch)]).await?;
                open.into_iter().find(|one| one["source_project_id"] == one["target_project_id"])
            }
            _ => {
                let is_it = |one: &Value| {
                    one["head"]["ref"] == branch && one["head"]["repo_id"] == one["base"]["repo_id"]
                };
                for page in 1..=FORGEJO_PAGES {
                    let open =
                        list(&[("state", "open"), ("limit", "50"), ("page", &page.to_string())])
                            .await?;
                    if open.is_empty() || open.iter().any(is_it) {
                        return Ok(open.into_iter().find(is_it));
                    }
                }
                None
            }
        })
    }

    /// A credential is a token, or `USER:PASSWORD`, where GitHub and GitLab take only a token as the password.
    fn request(&self, method: Method) -> Result<RequestBuilder> {
        let request = http::client()?.request(method, self.url.clone()).timeout(REQUEST_TIME);
        let login = self.credential.trim().split_once(':');
        let token = login.map_or(self.credential.trim(), |(_, password)| password);
        Ok(match (self.forge, login) {
            (Forge::GitHub, _) => request
                .bearer_auth(token)
                .header(ACCEPT, "application/vnd.github+json")
                .header("X-GitHub-Api-Version", "2022-11-28"),
            (Forge::GitLab, _) => request.bearer_auth(token),
            (_, Some((user, password))) => request.basic_auth(user, Some(password)),
            (_, None) => request.header(AUTHORIZATION, format!("token {token}")),
        })
    }
}

async fn answer(request: RequestBuilder) -> Result<Value> {
    let mut response = request.send().await.map_err(|error| anyhow!(http::cause(error)))?;
    let body = http::body(&mut response, ANSWER_BYTES).await;
    let (status, text) = (response.status(), String::from_utf8_lossy(&body));
    ensure!(status.is_success(), "its API answered {status}: {}", http::gist(&text));
    serde_json::from_slice(&body).context("its API did not answer in JSON")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forges_api_is_found_from_the_repositorys_address() {
        use Forge::*;
        for (forge, repository, api) in [
            (
                GitHub,
                "https://github.com/acme/app.git",
                "https://api.github.com/repos/acme/app/pulls",
            ),
            (GitHub, "https://acme.ghe.com/a/b/", "https://api.acme.ghe.com/repos/a/b/pulls"),
            (
                GitHub,
                "https://git.acme.example/a/b",
                "https://git.acme.example/api/v3/repos/a/b/pulls",
            ),
            (
                GitLab,
                "https://gitlab.com/a/b/c.git",
                "https://gitlab.com/api/v4/projects/a%2Fb%2Fc/merge_requests",
            ),
            (
                Forgejo,
                "http://host:3000/git/a/b.git",
                "http://host:3000/git/api/v1/repos/a/b/pulls",
            ),
        ] {
            assert_eq!(PullRequests::of(forge, repository, "").unwrap().url.as_str(), api);
        }
    }
}
