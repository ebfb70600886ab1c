//! Receives the batches that an API server or a log shipper posts. A refused request costs no other request anything.

use std::{io::Read, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use ring::digest::{Digest, SHA256, digest};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};
use tokio_rustls::rustls::ServerConfig;

use super::{Intake, batch};
use crate::{
    model::{SkipReason, Source},
    net::{self, Address, ClientCa, Files, Listener, Peer, Reloading, Response, Security, Tls},
    pipeline::Sink,
    text,
};

/// A batch has 400 entries: about 1 MB at Metadata level, and ten times that with the objects themselves.
const BODY_BYTES: usize = 16 << 20;

/// All bodies in memory at once. Past it a request is asked to come again, which an API server does.
const ALL_BODIES_BYTES: usize = 2 * BODY_BYTES;

/// An API server gives up on a request after as long.
const BODY_TIME: Duration = Duration::from_secs(30);

/// Shippers differ in the header that they send with it, so a gzipped body is known by its first bytes.
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

const GUNZIP_STEP_BYTES: u64 = 64 << 10;

pub struct WebhookOptions {
    pub listen_address: Address,
    pub cert_file: PathBuf,
    pub key_file: PathBuf,
    /// With both of these, either admits a client.
    pub token_file: Option<PathBuf>,
    pub client_ca_file: Option<PathBuf>,
}

pub struct Webhook {
    listener: Listener,
    token: Option<Reloading<Digest>>,
}

impl Webhook {
    pub fn bind(options: WebhookOptions) -> Result<Self> {
        let (address, token_file) = (options.listen_address.clone(), options.token_file.clone());
        let tls = Reloading::new(move |files, _| options.tls(files)).context("the audit webhook")?;
        let token = token_file.map(|path| Reloading::new(move |files, _| token_digest(&files.read(&path)?)));
        let token = token.transpose().context("--audit.token-file")?;
        let listener = Listener::bind(&address, "--audit.listen-address")?.with_tls(move || Some(tls.current()));
        Ok(Self { listener, token })
    }

    pub(super) async fn serve(self, intake: Arc<Intake>, sink: Sink) {
        tracing::info!(address = %self.listener.local_addr(), "the audit webhook is open");
        let room = Arc::new(Semaphore::new(ALL_BODIES_BYTES));
        let handler = Arc::new(Handler { token: self.token, room, intake, sink });
        self.listener.serve(move |request, peer| handler.clone().answer(request, peer)).await;
    }
}

impl WebhookOptions {
    fn tls(&self, files: &mut Files) -> Result<ServerConfig> {
        let mut tls = Tls::new(files.read(&self.cert_file)?, files.read(&self.key_file)?);
        if let Some(path) = &self.client_ca_file {
            // A client without a certificate gets as far as HTTP, where its refusal is counted.
            tls.client_ca = Some(ClientCa { pem: files.read(path)?, required: false, allowed_names: Vec::new() });
        }
        tls.server_config()
    }
}

/// Digests are compared, so that the time a comparison takes tells nothing of the token.
fn token_digest(file: &[u8]) -> Result<Digest> {
    let file = text::of_file(file);
    let token = file.as_bytes().trim_ascii();
    ensure!(
        !token.is_empty() && token.iter().all(u8::is_ascii_graphic),
        "expected one token and nothing else, such as `openssl rand -hex 32` prints"
    );
    Ok(digest(&SHA256, token))
}

enum Refusal {
    Unauthorized,
    Method,
    TooLarge,
    Busy,
    Malformed,
}

struct Handler {
    token: Option<Reloading<Digest>>,
    /// A permit a byte.
    room: Arc<Semaphore>,
    intake: Arc<Intake>,
    sink: Sink,
}

impl Handler {
    async fn answer(self: Arc<Self>, request: Request<Incoming>, peer: Peer) -> Response {
        let place = format!("a request to the audit webhook from {}", peer.address.ip());
        let Err(refusal) = self.clone().receive(request, peer).await else { return net::text(StatusCode::OK, "ok") };
        let (status, text, reason, hint) = match refusal {
            Refusal::Unauthorized => (
                StatusCode::UNAUTHORIZED,
                "Send the bearer token, or a client certificate.".into(),
                Some(SkipReason::Unauthorized),
                Some((header::WWW_AUTHENTICATE, "Bearer")),
            ),
            Refusal::Method => {
                (StatusCode::METHOD_NOT_ALLOWED, "Use POST.".into(), None, Some((header::ALLOW, "POST")))
            }
            Refusal::TooLarge => (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("The limit is {} MiB: log at Metadata level, or send smaller batches.", BODY_BYTES >> 20),
                Some(SkipReason::TooLarge),
                None,
            ),
            Refusal::Busy => (
                StatusCode::TOO_MANY_REQUESTS,
                "Too much at once: send it again.".into(),
                Some(SkipReason::Overload),
                Some((header::RETRY_AFTER, "1")),
            ),
            Refusal::Malformed => (
                StatusCode::BAD_REQUEST,
                "Expected audit entries as JSON: a whole EventList, a whole array, or one a line.".into(),
                Some(SkipReason::Malformed),
                None,
            ),
        };
        reason.into_iter().for_each(|reason| self.intake.skip(reason, || place.clone()));
        let mut response = net::text(status, &text);
        response.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }

    async fn receive(self: Arc<Self>, request: Request<Incoming>, peer: Peer) -> Result<(), Refusal> {
        if peer.security != Security::ClientCertificate && !self.has_token(request.headers()) {
            return Err(Refusal::Unauthorized);
        } else if request.method() != Method::POST {
            return Err(Refusal::Method);
        }
        let (mut incoming, deadline) = (request.into_body(), Instant::now() + BODY_TIME);
        let outcome = timeout_at(deadline, self.read(&mut incoming)).await.map_err(|_| Refusal::Malformed)?;
        if outcome.is_err() {
            // A client that is cut off while it sends never learns why.
            let _ = timeout_at(deadline, async { while let Some(Ok(_)) = incoming.frame().await {} }).await;
        }
        let (body, room) = outcome?;
        // Watches share these threads, and must not wait for a large batch to be parsed.
        let parsing = tokio::task::spawn_blocking(move || {
            let (body, _room) = if body.starts_with(&GZIP_MAGIC) { self.gunzip(body, room)? } else { (body, room) };
            self.deliver(&body)
        });
        parsing.await.map_err(|_| Refusal::Malformed)?
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        credentials.zip(self.token.as_ref()).is_some_and(|((scheme, sent), token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && digest(&SHA256, sent.trim().as_bytes()).as_ref() == (*token.current()).as_ref()
        })
    }

    /// Room is taken as bytes come, so that a client that only promises them holds none.
    async fn read(&self, body: &mut Incoming) -> Result<(Vec<u8>, OwnedSemaphorePermit), Refusal> {
        let mut bytes = Vec::new();
        let mut room = self.take_room(0)?;
        if body.size_hint().lower() > BODY_BYTES as u64 {
            return Err(Refusal::TooLarge);
        }
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(|_| Refusal::Malformed)?.into_data() else { continue };
            if bytes.len() + data.len() > BODY_BYTES {
                return Err(Refusal::TooLarge);
            }
            room.merge(self.take_room(data.len())?);
            bytes.extend_from_slice(&data);
        }
        Ok((bytes, room))
    }

    /// What a body unpacks to has the same bounds as a body.
    fn gunzip(&self, body: Vec<u8>, _room: OwnedSemaphorePermit) -> Result<(Vec<u8>, OwnedSemaphorePermit), Refusal> {
        let mut decoder = MultiGzDecoder::new(&body[..]);
        let mut bytes = Vec::new();
        let mut room = self.take_room(0)?;
        loop {
            let read =
                decoder.by_ref().take(GUNZIP_STEP_BYTES).read_to_end(&mut bytes).map_err(|_| Refusal::Malformed)?;
            if read == 0 {
                return Ok((bytes, room));
            } else if bytes.len() > BODY_BYTES {
                return Err(Refusal::TooLarge);
            }
            room.merge(self.take_room(read)?);
        }
    }

    fn take_room(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        self.room.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Refusal::Busy)
    }

    fn deliver(&self, body: &[u8]) -> Result<(), Refusal> {
        let batch = batch::read(body, |entry| {
            if let Some(request) = self.intake.admit(entry) {
                self.sink.offer(Source::Audit, request);
            }
        });
        let batch = batch.ok_or(Refusal::Malformed)?;
        if batch.is_shipped {
            self.intake.note_shipper();
        }
        for _ in 0..batch.malformed {
            self.intake.skip(SkipReason::Malformed, || "an entry posted to the audit webhook".into());
        }
        Ok(())
    }
}
