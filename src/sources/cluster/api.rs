//! Reads from the API server. kube brings TLS, proxies and credentials; waiting and retrying are left to the caller.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use bytes::Bytes;
use http::{HeaderName, HeaderValue, Request, Response, header};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kube::{Client, Config, client::Body};
use tokio::{sync::Mutex, time::timeout};

use super::{Failure, kubeconfig::Login, plugin};

/// Its first part is how the audit log and API Priority and Fairness dashboards name us.
const USER_AGENT: &str = concat!("kube-hotloop/", env!("CARGO_PKG_VERSION"));

const CONNECT_TIME: Duration = Duration::from_secs(10);

/// The API server gives a request 60 s, and then says so itself.
const ANSWER_TIME: Duration = Duration::from_secs(70);

/// For what the server answers from memory: discovery, and the head of a watch.
pub(super) const PROMPT_TIME: Duration = Duration::from_secs(20);

/// Every watch is refused at the same moment, and a credential plugin must not be run for each.
const RELOAD_PAUSE: Duration = Duration::from_secs(5);

/// Enough of an error's body to tell its cause.
const ERROR_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct Api(Arc<Shared>);

struct Shared {
    login: Login,
    server: http::Uri,
    proxy: Option<http::Uri>,
    namespace: String,
    session: Mutex<Session>,
}

struct Session {
    client: Client,
    /// The path and what it held.
    token_file: Option<(String, String)>,
    /// Of what a credential plugin gave.
    expiry: Option<Timestamp>,
    loaded: Instant,
}

impl Api {
    /// Loads the credentials, and sends nothing yet.
    pub async fn new(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let login = Login::find(kubeconfig, context)?;
        let config = login.config()?;
        let proxy = config.proxy_url.clone();
        let (server, namespace) = (config.cluster_url.clone(), config.default_namespace.clone());
        let session = Session::open(config).await.map_err(|failure| anyhow!("{failure}: {}", login.remedy()))?;
        Ok(Self(Arc::new(Shared { login, server, proxy, namespace, session: Mutex::new(session) })))
    }

    pub fn server(&self) -> &str {
        host_and_port(&self.0.server)
    }

    /// The context's namespace, or the pod's.
    pub fn default_namespace(&self) -> &str {
        self.0.namespace.trim()
    }

    /// A failure to talk to the server at all, with what to do about it.
    pub fn explain(&self, failure: &Failure) -> anyhow::Error {
        let (server, remedy) = (self.server(), self.0.login.remedy());
        if let Some(proxy) = self.0.proxy.as_ref().map(host_and_port) {
            let route = format!("the API server at {server} through the proxy {proxy}");
            let check = "check the proxy, and proxy-url or HTTPS_PROXY and NO_PROXY";
            match failure {
                Failure::Unreachable(_) | Failure::Silent => {
                    return anyhow!("cannot reach {route}: {failure}; {check}");
                }
                Failure::Tls(_) => return anyhow!("cannot connect to {route}: {failure}; {check}, or {remedy}"),
                _ => {}
            }
        }
        match failure {
            Failure::Status { code: 401 | 403, .. } => {
                anyhow!("the API server at {server} refused our credentials ({failure}): {remedy}")
            }
            Failure::Tls(_) | Failure::Credentials(_) => anyhow!("cannot connect to {server}: {failure}; {remedy}"),
            Failure::Status { code: 429 | 500.., .. } => {
                anyhow!(
                    "the API server at {server} is in trouble: {failure}; see `kubectl get --raw '/readyz?verbose'`"
                )
            }
            _ => anyhow!("cannot reach the API server at {server}: {failure}; check the network and --context"),
        }
    }

    /// Tries the connection and the credentials.
    pub async fn greet(&self, patience: Duration) -> Result<(), Failure> {
        self.get_with("/api", &[], patience).await.map(drop)
    }

    /// `path` includes the query. Any status but 2xx is a `Failure`.
    pub async fn get(&self, path: &str) -> Result<Reply, Failure> {
        self.get_with(path, &[], ANSWER_TIME).await
    }

    /// `patience` is for the head of the answer.
    pub(super) async fn get_with(
        &self,
        path: &str,
        headers: &[(HeaderName, &str)],
        patience: Duration,
    ) -> Result<Reply, Failure> {
        let send = async |client| timeout(patience, send(client, path, headers)).await.unwrap_or(Err(Failure::Silent));
        let began = Instant::now();
        match send(self.client().await).await {
            Err(failure) if failure.is_about_credentials() => match self.client_newer_than(began).await {
                Some(client) => send(client).await,
                None => Err(failure),
            },
            answer => answer,
        }
    }

    async fn client(&self) -> Client {
        let mut session = self.0.session.lock().await;
        if session.is_outdated().await {
            self.reload(&mut session).await;
        }
        session.client.clone()
    }

    async fn client_newer_than(&self, time: Instant) -> Option<Client> {
        let mut session = self.0.session.lock().await;
        self.reload(&mut session).await;
        (session.loaded > time).then(|| session.client.clone())
    }

    /// Files that are half rewritten, or that now name another server, leave the session as it is.
    async fn reload(&self, session: &mut Session) {
        if session.loaded.elapsed() < RELOAD_PAUSE {
            return;
        }
        if let Some(config) = self.0.login.config().ok().filter(|config| config.cluster_url == self.0.server) {
            // Every request waits for this, so a plugin that hangs must not hide that we are blind.
            match timeout(ANSWER_TIME, Session::open(config)).await.unwrap_or(Err(Failure::Silent)) {
                Ok(fresh) => *session = fresh,
                Err(failure) => tracing::debug!(%failure, "cannot renew the credentials"),
            }
        }
        session.loaded = Instant::now();
    }
}

impl Session {
    async fn open(mut config: Config) -> Result<Self, Failure> {
        // kube would read this file too, but it keeps a refused token for a minute, and fails on a final newline.
        let mut token_file = None;
        if let Some(path) = config.auth_info.token_file.take() {
            let unreadable = |error| Failure::Credentials(format!("cannot read the token file {path}: {error}"));
            let token = read_token(&path).await.map_err(unreadable)?;
            config.auth_info.token = Some(token.as_str().into());
            token_file = Some((path, token));
        }
        let expiry = plugin::resolve(&mut config.auth_info).await?;
        config.default_retry = false;
        config.connect_timeout = Some(CONNECT_TIME);
        config.headers.push((header::USER_AGENT, HeaderValue::from_static(USER_AGENT)));
        // This reads files, and may run an auth provider's command.
        let client = match tokio::task::spawn_blocking(|| Client::try_from(config)).await {
            Ok(client) => client?,
            Err(_) => return Err(Failure::Credentials("the credentials cannot be loaded".into())),
        };
        Ok(Self { client, token_file, expiry, loaded: Instant::now() })
    }

    async fn is_outdated(&self) -> bool {
        if let Some((path, token)) = &self.token_file {
            return read_token(path).await.is_ok_and(|now| now != *token);
        }
        self.expiry.is_some_and(|expiry| expiry <= Timestamp::now())
    }
}

/// Without any password that the URL holds.
fn host_and_port(url: &http::Uri) -> &str {
    url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

async fn read_token(path: &str) -> std::io::Result<String> {
    Ok(crate::text::of_file(&tokio::fs::read(path).await?).trim().to_owned())
}

async fn send(client: Client, path: &str, headers: &[(HeaderName, &str)]) -> Result<Reply, Failure> {
    let request = headers.iter().fold(Request::get(path), |request, (name, value)| request.header(name, *value));
    let mut reply = Reply(client.send(request.body(Body::empty()).map_err(|_| Failure::Malformed)?).await?);
    let status = reply.0.status();
    if status.is_success() {
        return Ok(reply);
    }
    let retry_after = reply.header(header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
    let body = reply.bytes(ERROR_BYTES).await.unwrap_or_default();
    Err(Failure::from_answer(Some(status.as_u16()), retry_after, &body))
}

/// A successful answer, whose body is still to come.
pub struct Reply(Response<Body>);

impl Reply {
    /// `None` at a clean end. It waits for ever, and loses nothing when cancelled.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        while let Some(frame) = self.0.body_mut().frame().await {
            if let Ok(data) = frame?.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    /// `chunk`, for a body that has no reason to pause.
    pub async fn prompt_chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        timeout(ANSWER_TIME, self.chunk()).await.unwrap_or(Err(Failure::Silent))
    }

    /// The whole body, unless it is longer than `limit`.
    pub async fn bytes(&mut self, limit: usize) -> Result<Vec<u8>, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = self.prompt_chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(Failure::Malformed);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub(super) fn header(&self, name: HeaderName) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }
}
