//! Basic authentication against bcrypt hashes.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, header::AUTHORIZATION};
use ring::digest::{SHA256, digest};
use serde_saphyr::Spanned;
use tokio::sync::Semaphore;

use crate::yaml::ConfigError;

/// bcrypt is slow on purpose. One at a time, wrong passwords can take one core at most, and delay no known client.
static HASHING: Semaphore = Semaphore::const_new(1);

#[derive(Default)]
pub struct Users {
    hashes: BTreeMap<String, Arc<str>>,
    /// For each user, a digest of the credentials last accepted.
    accepted: Mutex<HashMap<String, Vec<u8>>>,
}

impl Users {
    pub fn new(hashes: BTreeMap<String, Spanned<String>>) -> Result<Self, ConfigError> {
        if let Some(bad) = hashes.values().find(|hash| hash.value.trim().parse::<bcrypt::HashParts>().is_err()) {
            return Err(ConfigError::at(bad, "expected a bcrypt hash, such as `htpasswd -nBC 10 USER` prints"));
        }
        let hashes = hashes.into_iter().map(|(user, hash)| (user, hash.value.trim().into())).collect();
        Ok(Self { hashes, accepted: Mutex::default() })
    }

    /// With no users, everybody is admitted.
    pub async fn admit(&self, headers: &HeaderMap) -> bool {
        let Some(any_hash) = self.hashes.values().next() else { return true };
        let Some((user, password)) = credentials(headers) else { return false };
        let own_hash = self.hashes.get(&user);
        // A stranger takes as long as a wrong password, so that names cannot be guessed by the clock.
        let hash = own_hash.unwrap_or(any_hash).clone();
        let fingerprint = digest(&SHA256, &[hash.as_bytes(), &password].concat()).as_ref().to_vec();
        if self.accepted().get(&user) == Some(&fingerprint) {
            return true;
        }
        let turn = HASHING.acquire().await;
        let matches = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            bcrypt::verify(password, &hash).unwrap_or(false)
        });
        let admitted = matches.await.unwrap_or(false) && own_hash.is_some();
        if admitted {
            self.accepted().insert(user, fingerprint);
        }
        admitted
    }

    fn accepted(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
        self.accepted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn credentials(headers: &HeaderMap) -> Option<(String, Vec<u8>)> {
    let (scheme, encoded) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let colon = decoded.iter().position(|&byte| byte == b':')?;
    Some((str::from_utf8(&decoded[..colon]).ok()?.into(), decoded[colon + 1..].into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_users_own_password_admits_before_and_after_it_is_cached() {
        let hash = |password| bcrypt::hash(password, 4).unwrap();
        let file = format!("ann: {}\nbob: {}", hash("a:1"), hash("b"));
        let users = Users::new(crate::yaml::parse(file.as_bytes()).unwrap()).unwrap();
        let attempts = [("ann:a:1", true), ("ann:b", false), ("bob:b", true), ("eve:a:1", false), ("ann", false)];
        for (pair, expected) in attempts.repeat(2) {
            let header = format!("Basic {}", BASE64_STANDARD.encode(pair)).parse().unwrap();
            assert_eq!(users.admit(&HeaderMap::from_iter([(AUTHORIZATION, header)])).await, expected, "{pair}");
        }
        assert!(!users.admit(&HeaderMap::new()).await);
        assert_eq!(users.accepted().len(), 2);
    }
}
