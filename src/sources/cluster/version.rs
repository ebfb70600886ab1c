//! The API server's version, which a bug report should name.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::api::Api;
use crate::model::Name;

/// An upgrade need not interrupt a single watch, so the version is asked for again.
const REFRESH: Duration = Duration::from_secs(600);

/// Discovery waits for it, and a report can do without.
const PATIENCE: Duration = Duration::from_secs(3);

const MAX_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct ServerVersion {
    known: Option<Name>,
    asked: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionInfo {
    git_version: Name,
}

impl ServerVersion {
    /// The last answer stands while the server gives none.
    pub async fn get(&mut self, api: &Api) -> Option<Name> {
        if self.asked.is_none_or(|asked| asked.elapsed() >= REFRESH) {
            self.asked = Some(Instant::now());
            if let Ok(Some(version)) = tokio::time::timeout(PATIENCE, ask(api)).await {
                self.known = Some(version);
            }
        }
        self.known.clone()
    }
}

async fn ask(api: &Api) -> Option<Name> {
    let body = api.get("/version").await.ok()?.bytes(MAX_BYTES).await.ok()?;
    Some(serde_json::from_slice::<VersionInfo>(&body).ok()?.git_version)
}
