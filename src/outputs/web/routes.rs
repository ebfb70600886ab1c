//! Which request gets which answer.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use http::{HeaderName, HeaderValue, Method, StatusCode, header, request::Parts};
use tokio::sync::{Mutex, watch};

use super::{
    Options,
    access::Access,
    content::{Content, accepts_gzip},
};
use crate::{
    model::{Report, Snapshot},
    net::{Peer, Reloading, Response, Security, text},
    outputs::{
        json::ReportJson,
        metrics::{self, Metrics, Scraper},
        page,
    },
};

/// The kubelet has no credentials, so these need none.
pub const PROBES: [&str; 2] = ["/healthz", "/readyz"];

const REPORT: &str = "/api/v1/report";

/// The web config file can replace these.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

/// The answers that grow with the report, so that any number of readers cost one rendering for each snapshot.
#[derive(Default)]
struct ReportCache {
    of: Weak<Report>,
    /// By path, and by whether it is gzipped.
    answers: HashMap<(String, bool), Content>,
}

/// Each lock is a queue of its own: readers of the report never hold up a scrape.
pub struct Routes {
    snapshots: watch::Receiver<Snapshot>,
    access: Arc<Reloading<Access>>,
    options: Options,
    metrics: Arc<Mutex<Metrics>>,
    reports: Arc<Mutex<ReportCache>>,
}

impl Routes {
    pub fn new(
        snapshots: watch::Receiver<Snapshot>,
        access: Arc<Reloading<Access>>,
        metrics: Metrics,
        options: Options,
    ) -> Self {
        Self { snapshots, access, options, metrics: Arc::new(Mutex::new(metrics)), reports: Arc::default() }
    }

    pub async fn answer(self: Arc<Self>, request: Parts, peer: Peer) -> Response {
        let access = self.access.current();
        let private = access.tls.is_none() || peer.security != Security::Plain;
        let admitted = private && access.users.admit(&request.headers).await;
        let mut response = match request.uri.path() {
            _ if request.method != Method::GET && request.method != Method::HEAD => {
                with(text(StatusCode::METHOD_NOT_ALLOWED, "Only GET and HEAD are served."), header::ALLOW, "GET, HEAD")
            }
            "/healthz" => text(StatusCode::OK, "ok"),
            "/readyz" => readiness(&self.snapshots.borrow().pending, admitted),
            _ if !admitted => {
                let refusal = text(StatusCode::UNAUTHORIZED, "A user name and password are required.");
                with(refusal, header::WWW_AUTHENTICATE, "Basic realm=\"kube-hotloop\"")
            }
            "/metrics" => self.metrics(&request, peer).await,
            _ if self.options.disable_report => text(
                StatusCode::NOT_FOUND,
                "With --web.disable-report, only /metrics, /healthz and /readyz are served.",
            ),
            _ => self.report(&request).await,
        };
        response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response.headers_mut().extend(access.headers.clone());
        response
    }

    async fn metrics(&self, request: &Parts, peer: Peer) -> Response {
        // A HEAD request is shown no value, so it must not use up a zero.
        let scraper = Scraper::identify(peer.address.ip(), &request.headers).filter(|_| request.method == Method::GET);
        let gzip = accepts_gzip(&request.headers);
        self.render(&self.metrics, move |metrics, snapshot| {
            Content::new(metrics::CONTENT_TYPE, metrics.scrape(snapshot, scraper)).gzip_if(gzip)
        })
        .await
    }

    /// The report as JSON, a page, or a file that the pages load.
    async fn report(&self, request: &Parts) -> Response {
        let (path, gzip, demo) = (request.uri.path().to_string(), accepts_gzip(&request.headers), self.options.demo);
        if let Some((media_type, text)) = page::asset(&path) {
            return Content::new(media_type, text).into_response();
        }
        self.render(&self.reports, move |cache, snapshot| {
            if !cache.of.ptr_eq(&Arc::downgrade(&snapshot.report)) {
                *cache = ReportCache { of: Arc::downgrade(&snapshot.report), ..ReportCache::default() };
            }
            let make = || content(&path, snapshot, demo).gzip_if(gzip);
            match path.as_str() {
                "/" | REPORT => cache.answers.entry((path.clone(), gzip)).or_insert_with(make).clone(),
                _ => make(),
            }
        })
        .await
    }

    /// Waits for `state`, then renders the latest snapshot away from the threads that answer probes.
    async fn render<S: Send + 'static>(
        &self,
        state: &Arc<Mutex<S>>,
        render: impl FnOnce(&mut S, &Snapshot) -> Content + Send + 'static,
    ) -> Response {
        let mut state = state.clone().lock_owned().await;
        let snapshot = self.snapshots.borrow().clone();
        match tokio::task::spawn_blocking(move || render(&mut state, &snapshot)).await {
            Ok(content) => content.into_response(),
            Err(_) => text(StatusCode::INTERNAL_SERVER_ERROR, "The answer could not be made; see the exporter's log."),
        }
    }
}

fn content(path: &str, snapshot: &Snapshot, demo: bool) -> Content {
    if path == REPORT {
        let json = serde_json::to_vec(&ReportJson::from(&*snapshot.report)).expect("a report has only text for keys");
        return Content::new("application/json", json);
    }
    match page::render(path, &snapshot.report, demo) {
        Ok(page) => Content::new(page::MEDIA_TYPE, page),
        Err(page) => Content::new(page::MEDIA_TYPE, page).with_status(StatusCode::NOT_FOUND),
    }
}

/// What is pending names the cluster's resources, which only an `admitted` client may learn.
fn readiness(pending: &[String], admitted: bool) -> Response {
    match pending {
        [] => text(StatusCode::OK, "ok"),
        _ if admitted => text(StatusCode::SERVICE_UNAVAILABLE, &format!("waiting for:\n{}", pending.join("\n"))),
        _ => text(StatusCode::SERVICE_UNAVAILABLE, "not ready"),
    }
}

fn with(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
