//! A model's small files from the Hugging Face hub, through the cache that its own tools use.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use regex::{Captures, Regex};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::{MAX_FILE, TOKENIZER};
use crate::run::cache_folder;
use crate::run::output::{folder_of, write_whole};

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A path in which `~` and `$NAME` are expanded, as `huggingface_hub` does.
fn path_in(name: &str) -> Option<PathBuf> {
    let (text, home) = (variable(name)?, env::home_dir());
    let named = Regex::new(r"\$(?:([[:word:]]+)|\{([[:word:]]+)\})").ok()?;
    let value = |found: &Captures| env::var(found.extract::<1>().1[0]).unwrap_or_else(|_| found[0].to_owned());
    let path = PathBuf::from(&*named.replace_all(&text, value));
    Some(path.strip_prefix("~").ok().zip(home).map_or(path.clone(), |(rest, home)| home.join(rest)))
}

fn home() -> PathBuf {
    path_in("HF_HOME").unwrap_or_else(|| cache_folder().unwrap_or_else(env::temp_dir).join("huggingface"))
}

/// Whether `name` is `model`, `owner/model` or either with `@revision`, and so safe in a path and a URL.
pub(super) fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split(['/', '@']).all(is_word) && name.matches('/').count() < 2 && !name.ends_with(".json")
}

pub(super) struct Repository {
    /// Its folder in the cache.
    cache: PathBuf,
    commit: Option<String>,
    /// With the address that its files are under, unless it is offline.
    online: Option<(Agent, String)>,
    token: Option<String>,
}

impl Repository {
    /// Asks the hub for the commit, and falls back on the cache's.
    pub(super) fn open(name: &str) -> Result<Self, String> {
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let cache = path_in("HF_HUB_CACHE").or(path_in("HUGGINGFACE_HUB_CACHE")).unwrap_or_else(|| home().join("hub"));
        let cache = cache.join(format!("models--{}", name.replace('/', "--")));
        let saved = |path: PathBuf| Some(fs::read_to_string(path).ok()?.trim().to_owned());
        let commit = saved(cache.join("refs").join(revision)).or(Some(revision.to_owned()));
        let commit =
            commit.filter(|commit| is_name(commit) && cache.join("snapshots").join(commit).join(TOKENIZER).exists());
        let is_true =
            |name| variable(name).is_some_and(|it| ["1", "on", "yes", "true"].contains(&&it.to_lowercase()[..]));
        let token = variable("HF_TOKEN").or(variable("HUGGING_FACE_HUB_TOKEN"));
        let token = token.or_else(|| saved(path_in("HF_TOKEN_PATH").unwrap_or_else(|| home().join("token"))));
        let token = token.filter(|_| !is_true("HF_HUB_DISABLE_IMPLICIT_TOKEN"));
        let mut repository = Repository { cache, commit, online: None, token };

        if is_true("HF_HUB_OFFLINE") || is_true("TRANSFORMERS_OFFLINE") {
            let absent =
                format!("it is not in `{}`, and HF_HUB_OFFLINE is set", folder_of(&repository.cache).display());
            return if repository.commit.is_some() { Ok(repository) } else { Err(absent) };
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned());
        let (agent, base) = (agent(), format!("{}/{name}/resolve/{revision}", endpoint.trim_end_matches('/')));
        match repository.ask_commit(&agent, endpoint.trim_end_matches('/'), &base) {
            Ok(commit) => (repository.commit, repository.online) = (commit, Some((agent, base))),
            Err(why) if repository.commit.is_none() => return Err(why),
            Err(_) => return Ok(repository),
        }
        if let Some(commit) = repository.commit.as_ref().filter(|commit| *commit != revision) {
            keep(&repository.cache.join("refs").join(revision), commit.as_bytes());
        }
        Ok(repository)
    }

    fn authorized<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {}", token.trim())),
            None => request,
        }
    }

    /// `None` from a mirror that does not tell.
    fn ask_commit(&self, agent: &Agent, endpoint: &str, base: &str) -> Result<Option<String>, String> {
        let mut address = format!("{base}/{TOKENIZER}");
        // A renamed model redirects within the hub. A large file redirects away from it, with the commit.
        for _ in 0..4 {
            let request =
                agent.head(&address).config().max_redirects(0).timeout_global(Some(Duration::from_secs(10))).build();
            let response = self.authorized(request).call().map_err(unreachable)?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            let commit =
                header("x-repo-commit").filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
            match header("location").filter(|it| it.starts_with('/') && commit.is_none()) {
                Some(path) => address = format!("{endpoint}{path}"),
                None if response.status().as_u16() < 400 => return Ok(commit.map(str::to_owned)),
                None => return Err(refusal(&response)),
            }
        }
        Ok(None)
    }

    /// `None` if the model has no such file.
    pub(super) fn read(&self, file: &str) -> Result<Option<Vec<u8>>, String> {
        let in_cache =
            |folder: &str| self.commit.as_ref().map(|commit| self.cache.join(folder).join(commit).join(file));
        if let Some(bytes) = in_cache("snapshots").and_then(|path| fs::read(path).ok()) {
            return Ok(Some(bytes));
        }
        let is_absent = in_cache(".no_exist").is_some_and(|path| path.exists());
        let Some((agent, base)) = self.online.as_ref().filter(|_| !is_absent) else { return Ok(None) };
        let mut response = self.authorized(agent.get(format!("{base}/{file}"))).call().map_err(unreachable)?;
        match response.status().as_u16() {
            200 => {
                let bytes = response.body_mut().with_config().limit(MAX_FILE).read_to_vec().map_err(unreachable)?;
                // A proxy's login page comes with 200 too, and must not stay in the cache.
                let is_sound = !file.ends_with(".json") || bytes.trim_ascii().ends_with(b"}");
                in_cache("snapshots").filter(|_| is_sound).inspect(|path| keep(path, &bytes));
                Ok(Some(bytes))
            }
            404 => {
                in_cache(".no_exist")
                    .filter(|_| response.headers().contains_key("x-repo-commit"))
                    .inspect(|path| keep(path, b""));
                Ok(None)
            }
            _ => Err(refusal(&response)),
        }
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly with any C compiler")]
fn agent() -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider())).build();
    let config = Agent::config_builder().tls_config(tls).http_status_as_error(false);
    let config = config
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .user_agent(concat!("mlvet/", env!("CARGO_PKG_VERSION")));
    config.timeout_connect(Some(Duration::from_secs(10))).timeout_global(Some(Duration::from_secs(600))).build().into()
}

/// A cache that cannot be written only costs the next run a download.
fn keep(path: &Path, bytes: &[u8]) {
    if !fs::read(path).is_ok_and(|old| old == bytes) {
        let _ = fs::create_dir_all(folder_of(path)).and_then(|()| write_whole(path, |out| out.write_all(bytes)));
    }
}

fn unreachable(error: ureq::Error) -> String {
    format!("it is no file or folder, and the hub cannot be reached: {error}")
}

fn refusal(response: &Response<Body>) -> String {
    match response.status().as_u16() {
        status @ (401 | 403) => format!("the hub answers {status}: the model is gated, private or not there"),
        404 => format!("it is no file or folder, and the hub has no such model with a `{TOKENIZER}`"),
        status => format!("the hub answers {status}"),
    }
}
