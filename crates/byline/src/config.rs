//! The server's settings. A flag wins over its variable, and that over `byline.toml`.

use std::collections::HashMap;
use std::fs;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use byline_core::{name, rule};
use byline_server::SsoSettings;
use byline_store::{Clock, Database, Store};
use byline_types::Invalid;
use byline_types::invalid::in_plain_words;
use byline_workspace::{Settings, Vault, Workspaces};
use ipnet::IpNet;
use serde::Deserialize;

use crate::data::{CONFIG_FILE, DataFolder};
use crate::input::read_file;
use crate::output::format_mistakes;

const DEFAULT_DATA: &str = "byline-data";
const LOOPBACK: [&str; 2] = ["127.0.0.0/8", "::1"];
const DEFAULT_LISTEN: &str = "127.0.0.1:7420";

/// The settings that the operator's tools share with the server.
#[derive(Clone, Default, clap::Args)]
pub struct Location {
    /// The data folder [default: ./byline-data]
    #[arg(long, env = "BYLINE_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// A PostgreSQL database to use in place of SQLite, as postgres://…
    #[arg(long, env = "BYLINE_DATABASE", value_name = "URL", hide_env_values = true)]
    pub database: Option<String>,
    /// Where people reach the server, for links and cookies [default: from --listen]
    #[arg(long, env = "BYLINE_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<String>,
    /// The settings file [default: byline.toml, here or in the data folder]
    #[arg(long, env = "BYLINE_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Clone, Default, clap::Args)]
pub struct ServeOptions {
    #[command(flatten)]
    pub location: Location,
    /// The address to listen on [default: 127.0.0.1:7420]
    #[arg(long, env = "BYLINE_LISTEN", value_name = "HOST:PORT")]
    pub listen: Option<String>,
    /// Requests a second for each credential; 0 turns the limit off [default: 200]
    #[arg(long, env = "BYLINE_RATE_LIMIT", value_name = "N")]
    pub rate_limit: Option<u32>,
    /// How long a run may be silent [default: 60]
    #[arg(long, env = "BYLINE_STUCK_AFTER", value_name = "SECONDS")]
    pub stuck_after: Option<u32>,
    /// How many hosted bots' turns run at once; the rest wait [default: 256]
    #[arg(long, env = "BYLINE_MAX_TURNS", value_name = "N")]
    pub max_turns: Option<NonZeroU16>,
    /// How many sandboxes run at once; the rest queue [default: 4]
    #[arg(long, env = "BYLINE_MAX_RUNS", value_name = "N")]
    pub max_runs: Option<NonZeroU16>,
    /// How many connections are served at once [default: 20000]
    #[arg(long, env = "BYLINE_MAX_CONNECTIONS", value_name = "N")]
    pub max_connections: Option<NonZeroU32>,
    /// How many keys a member and their outside bots may hold [default: 1000]
    #[arg(long, env = "BYLINE_MAX_KEYS", value_name = "N")]
    pub max_keys: Option<NonZeroU32>,
    /// How much a member and their outside bots may have attached [default: 20480]
    #[arg(long, env = "BYLINE_MAX_FILES_MIB", value_name = "MIB")]
    pub max_files_mib: Option<u32>,
    /// A folder of rule files, which apply to every workspace
    #[arg(long, env = "BYLINE_RULES", value_name = "DIR")]
    pub rules: Option<PathBuf>,
    /// A folder that environments may mount, read-only; repeat it, or join several with ':'
    #[arg(long, env = "BYLINE_ALLOW_MOUNT", value_name = "DIR", value_delimiter = ':')]
    pub allow_mount: Vec<PathBuf>,
    /// A proxy, as an address or a network, whose X-Forwarded-For is believed; repeat it, or join several with ',' [default: loopback]
    #[arg(long, env = "BYLINE_TRUSTED_PROXY", value_name = "ADDRESS", value_delimiter = ',')]
    pub trusted_proxy: Vec<String>,
    /// The OpenID Connect provider for single sign-on
    #[arg(long, env = "BYLINE_OIDC_ISSUER", value_name = "URL")]
    pub oidc_issuer: Option<String>,
    #[arg(long, env = "BYLINE_OIDC_CLIENT_ID", value_name = "ID")]
    pub oidc_client_id: Option<String>,
    /// Better given as the variable, since other users can see flags
    #[arg(long, env = "BYLINE_OIDC_CLIENT_SECRET", value_name = "SECRET", hide_env_values = true)]
    pub oidc_client_secret: Option<String>,
    /// What the sign-in page calls the provider [default: its host]
    #[arg(long, env = "BYLINE_OIDC_NAME", value_name = "NAME")]
    pub oidc_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    data: Option<PathBuf>,
    database: Option<String>,
    #[serde(alias = "public-url")]
    public_url: Option<String>,
    listen: Option<String>,
    #[serde(alias = "rate-limit")]
    rate_limit: Option<u32>,
    #[serde(alias = "max-turns")]
    max_turns: Option<NonZeroU16>,
    #[serde(alias = "stuck-after")]
    stuck_after: Option<u32>,
    #[serde(alias = "max-runs")]
    max_runs: Option<NonZeroU16>,
    #[serde(alias = "max-connections")]
    max_connections: Option<NonZeroU32>,
    #[serde(alias = "max-keys")]
    max_keys: Option<NonZeroU32>,
    #[serde(alias = "max-files-mib")]
    max_files_mib: Option<u32>,
    rules: Option<PathBuf>,
    #[serde(alias = "allow-mount")]
    allow_mount: Option<Vec<PathBuf>>,
    #[serde(alias = "trusted-proxy")]
    trusted_proxy: Option<Vec<String>>,
    #[serde(alias = "oidc-issuer")]
    oidc_issuer: Option<String>,
    #[serde(alias = "oidc-client-id")]
    oidc_client_id: Option<String>,
    #[serde(alias = "oidc-client-secret")]
    oidc_client_secret: Option<String>,
    #[serde(alias = "oidc-name")]
    oidc_name: Option<String>,
}

#[derive(Clone)]
pub struct Config {
    pub data: PathBuf,
    pub database: Database,
    pub listen: String,
    pub public_url: Option<String>,
    pub rate_limit: u32,
    pub stuck_after: Duration,
    pub max_turns: usize,
    pub max_runs: usize,
    pub max_connections: usize,
    pub max_keys: u32,
    pub max_files_mib: u32,
    /// The texts of the configured rules.
    pub rules: Vec<String>,
    pub mount_roots: Vec<PathBuf>,
    /// This binary, which is also each sandbox's first process.
    pub program: PathBuf,
    pub sso: Option<SsoSettings>,
    pub trusted_proxies: Vec<IpNet>,
}

pub(crate) fn sqlite(data: &Path) -> Database {
    Database::Sqlite(data.join("byline.db"))
}

pub(crate) fn postgres(url: String) -> Result<Database, Invalid> {
    match url.starts_with("postgres://") || url.starts_with("postgresql://") {
        true => Ok(Database::Postgres(url)),
        false => {
            Err(Invalid::input("database must start with postgres://; leave it out for SQLite"))
        }
    }
}

fn networks(texts: Vec<String>) -> Result<Vec<IpNet>, Invalid> {
    let network = |text: &str| {
        text.parse().or(text.parse::<std::net::IpAddr>().map(IpNet::from)).map_err(|_| {
            Invalid::input(format!(
                "trusted-proxy must be like 10.0.0.5 or 10.0.0.0/8, or none, and not {text:?}"
            ))
        })
    };
    texts.iter().map(|text| text.trim()).filter(|text| *text != "none").map(network).collect()
}

fn issuer_host(issuer: &str) -> Result<String, Invalid> {
    let is_safe = |url: &url::Url| {
        url.scheme() == "https"
            || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    };
    let host = url::Url::parse(issuer)
        .ok()
        .filter(is_safe)
        .and_then(|url| url.host_str().map(String::from));
    host.ok_or_else(|| Invalid::input("oidc-issuer must be an https address, or one on loopback"))
}

impl Location {
    pub fn resolve(self) -> Result<Config> {
        ServeOptions { location: self, ..ServeOptions::default() }.resolve()
    }
}

impl ServeOptions {
    pub fn resolve(self) -> Result<Config> {
        let Location { data, database, public_url, config } = self.location;
        let in_data = data.as_deref().unwrap_or(Path::new(DEFAULT_DATA)).join(CONFIG_FILE);
        let path = config.or_else(|| {
            [PathBuf::from(CONFIG_FILE), in_data].into_iter().find(|path| path.exists())
        });
        let file = path.as_deref().map(File::read).transpose()?.unwrap_or_default();

        let data = data.or(file.data).unwrap_or(DEFAULT_DATA.into());
        let database =
            database.or(file.database).map(postgres).transpose()?.unwrap_or(sqlite(&data));
        let stuck_after = self.stuck_after.or(file.stuck_after).unwrap_or(60);
        if stuck_after == 0 {
            Err(Invalid::input("stuck-after must be at least 1 second"))?;
        }
        let mounts = Some(self.allow_mount).filter(|given| !given.is_empty()).or(file.allow_mount);
        let sso = match (
            self.oidc_issuer.or(file.oidc_issuer),
            self.oidc_client_id.or(file.oidc_client_id),
        ) {
            (None, None) => None,
            (Some(issuer), Some(client_id)) => Some(SsoSettings {
                name: self.oidc_name.or(file.oidc_name).unwrap_or(issuer_host(&issuer)?),
                issuer,
                client_id,
                client_secret: self.oidc_client_secret.or(file.oidc_client_secret),
            }),
            _ => Err(Invalid::input("single sign-on needs both oidc-issuer and oidc-client-id"))?,
        };
        let proxies =
            Some(self.trusted_proxy).filter(|given| !given.is_empty()).or(file.trusted_proxy);
        Ok(Config {
            trusted_proxies: networks(proxies.unwrap_or(LOOPBACK.map(String::from).into()))?,
            sso,
            max_runs: self.max_runs.or(file.max_runs).map_or(4, |most| most.get().into()),
            max_connections: self
                .max_connections
                .or(file.max_connections)
                .map_or(20_000, |most| most.get() as usize),
            max_keys: self.max_keys.or(file.max_keys).map_or(1_000, NonZeroU32::get),
            max_files_mib: self.max_files_mib.or(file.max_files_mib).unwrap_or(20_480),
            rules: self
                .rules
                .or(file.rules)
                .as_deref()
                .map(configured_rules)
                .transpose()?
                .unwrap_or_default(),
            mount_roots: mounts
                .into_iter()
                .flatten()
                .map(std::path::absolute)
                .collect::<Result<_, _>>()?,
            program: std::env::current_exe()?,
            data,
            database,
            listen: self.listen.or(file.listen).unwrap_or(DEFAULT_LISTEN.into()),
            public_url: public_url.or(file.public_url).as_deref().map(origin).transpose()?,
            rate_limit: self.rate_limit.or(file.rate_limit).unwrap_or(200),
            max_turns: self.max_turns.or(file.max_turns).map_or(256, |most| most.get().into()),
            stuck_after: Duration::from_secs(stuck_after.into()),
        })
    }
}

impl File {
    fn read(path: &Path) -> Result<Self> {
        let text = read_file(path)?;
        // The parser's own message quotes the line, which may hold the database's password.
        let mut file: Self = toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            Invalid::input(format!(
                "{}, line {line}: {}",
                path.display(),
                in_plain_words(error.message())
            ))
        })?;
        for folder in
            file.data.iter_mut().chain(&mut file.rules).chain(file.allow_mount.iter_mut().flatten())
        {
            *folder = path.with_file_name("").join(&folder);
        }
        Ok(file)
    }
}

/// A file with a mistake refuses the start, since leaving it out would remove its rule.
fn configured_rules(folder: &Path) -> Result<Vec<String>> {
    let listed =
        fs::read_dir(folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
    let mut paths: Vec<PathBuf> =
        listed.with_context(|| format!("cannot read the rules in {}", folder.display()))?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        !name.starts_with('.') && (name.ends_with(".toml") || name.ends_with(".json"))
    });
    paths.sort();
    let mut names = HashMap::new();
    let read = |path: &PathBuf| {
        let source = read_file(path)?;
        let rule = rule::read(&source)
            .map_err(|mistakes| Invalid::input(format_mistakes(path, &mistakes)))?;
        if let Some(other) = names.insert(name::fold(&rule.definition.name), path.clone()) {
            Err(Invalid::input(format!(
                "{} and {} name the same rule",
                other.display(),
                path.display()
            )))?;
        }
        Ok(source)
    };
    paths.iter().map(read).collect()
}

fn origin(text: &str) -> Result<String, Invalid> {
    let url = url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
    let wrong =
        || Invalid::input("public-url must look like https://byline.example.com, with no path");
    url.map(|url| url.origin().ascii_serialization()).ok_or_else(wrong)
}

impl Config {
    /// Opens the database, making the data folder if need be. `address` is where the server listens.
    ///
    /// Without `secret.key` it has a key that is never kept, and opens nothing.
    pub async fn open(&self, address: &str, clock: Clock) -> Result<Workspaces> {
        let folder = DataFolder(&self.data);
        folder.make()?;
        let store =
            Store::open(self.database.clone(), clock).await.context("cannot open the database")?;
        let settings = Settings {
            public_url: self.public_url.clone().unwrap_or_else(|| format!("http://{address}")),
            rate_limit: self.rate_limit,
            stuck_after: self.stuck_after,
            max_turns: self.max_turns,
            max_connections: self.max_connections,
            max_keys: self.max_keys,
            max_files_mib: self.max_files_mib,
            rules: self.rules.clone(),
            mount_roots: self.mount_roots.clone(),
        };
        let vault = DataFolder::read_key(&folder.key_path())?.unwrap_or_else(Vault::throwaway);
        Ok(Workspaces::new(store, vault, settings)?)
    }

    /// For the tools that must not make a database where there is none.
    pub(crate) fn check_exists(&self) -> Result<()> {
        if let Database::Sqlite(path) = &self.database {
            anyhow::ensure!(
                path.exists(),
                "there is no database at {}; check --data or --database",
                path.display()
            );
        }
        Ok(())
    }
}
