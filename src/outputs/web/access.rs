//! `--web.config.file`, in the format of Prometheus's exporter-toolkit: TLS, passwords and extra headers.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::Spanned;
use tokio_rustls::rustls::{NamedGroup, ProtocolVersion, ServerConfig, SupportedCipherSuite};

use super::users::Users;
use crate::{
    model::blank_as_default,
    net::{ClientCa, Files, Tls},
    yaml::{self, ConfigError},
};

/// The headers that the format allows, with their values where those are fixed.
const HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

#[derive(Default)]
pub struct Access {
    pub tls: Option<Arc<ServerConfig>>,
    pub users: Users,
    pub headers: HeaderMap,
    /// The keys by which the file restricts access.
    pub guards: Vec<&'static str>,
}

impl Access {
    /// A file that is caught empty or half written is valid YAML, and would open the port. So a reload keeps the
    /// guards that were in force `before` it.
    pub fn load(path: &Path, files: &mut Files, before: Option<&Self>) -> anyhow::Result<Self> {
        let bytes = files.read(path).context("--web.config.file")?;
        let folder = path.parent().unwrap_or(path);
        let name = path.display();
        let access = Self::parse(&bytes, &mut |file| files.read(&folder.join(file))).context(name.to_string())?;
        if let Some(lost) = before.and_then(|before| before.guards.iter().find(|key| !access.guards.contains(key))) {
            anyhow::bail!("{name}: turning `{lost}` off takes a restart");
        }
        if access.guards.is_empty() {
            tracing::warn!("{name} sets neither TLS nor a password, so the port is open to all");
        }
        Ok(access)
    }

    fn parse(bytes: &[u8], read: &mut Read) -> anyhow::Result<Self> {
        let file: File = yaml::parse(bytes)?;
        if let Some(limit) = &file.rate_limit {
            return Err(ConfigError::at(limit, "`rate_limit` is not supported: remove it").into());
        }
        let tls = file.tls_server_config.build(read)?;
        let guards = [
            ("tls_server_config", tls.is_some()),
            ("client_auth_type", tls.as_ref().and_then(|tls| tls.client_ca.as_ref()).is_some_and(|ca| ca.required)),
            ("client_allowed_sans", !file.tls_server_config.client_allowed_sans.is_empty()),
            ("basic_auth_users", !file.basic_auth_users.is_empty()),
        ];
        Ok(Self {
            guards: guards.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect(),
            tls: tls.map(Tls::server_config).transpose()?.map(Arc::new),
            users: Users::new(file.basic_auth_users)?,
            headers: file.http_server_config.headers()?,
        })
    }
}

type Read<'a> = dyn FnMut(&Path) -> anyhow::Result<Vec<u8>> + 'a;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(deserialize_with = "blank_as_default")]
    tls_server_config: TlsSection,
    #[serde(deserialize_with = "blank_as_default")]
    http_server_config: HttpSection,
    #[serde(deserialize_with = "blank_as_default")]
    basic_auth_users: BTreeMap<String, Spanned<String>>,
    rate_limit: Option<Spanned<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HttpSection {
    /// Accepted either way: clients fall back to HTTP/1.1 by themselves.
    #[serde(rename = "http2")]
    _http2: bool,
    #[serde(deserialize_with = "blank_as_default")]
    headers: BTreeMap<String, Spanned<Option<String>>>,
}

impl HttpSection {
    fn headers(&self) -> Result<HeaderMap, ConfigError> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let refuse = |message: String| ConfigError::at(value, message);
            let (_, fixed) = HEADERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
                refuse(format!("only these headers can be set: {}", HEADERS.map(|(name, _)| name).join(", ")))
            })?;
            let Some(text) = value.value.as_deref().filter(|text| !text.is_empty()) else { continue };
            if !fixed.is_empty() && !fixed.iter().any(|valid| valid.eq_ignore_ascii_case(text)) {
                return Err(refuse(format!("{name} must be {}", fixed.join(" or "))));
            }
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(text.trim()).ok());
            let (name, value) = header.ok_or_else(|| refuse(format!("{name} must be one line of plain text")))?;
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TlsSection {
    cert_file: Option<PathBuf>,
    key_file: Option<PathBuf>,
    client_ca_file: Option<PathBuf>,
    cert: Option<String>,
    key: Option<String>,
    client_ca: Option<String>,
    client_auth_type: Option<ClientAuth>,
    #[serde(deserialize_with = "blank_as_default")]
    client_allowed_sans: Vec<Spanned<String>>,
    min_version: Option<Version>,
    max_version: Option<Version>,
    #[serde(deserialize_with = "blank_as_default")]
    cipher_suites: Vec<String>,
    prefer_server_cipher_suites: Option<bool>,
    #[serde(deserialize_with = "blank_as_default")]
    curve_preferences: Vec<Curve>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum ClientAuth {
    #[serde(alias = "")]
    NoClientCert,
    RequestClientCert,
    #[serde(alias = "RequireClientCert")]
    RequireAnyClientCert,
    VerifyClientCertIfGiven,
    RequireAndVerifyClientCert,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Version {
    Tls10,
    Tls11,
    Tls12,
    Tls13,
}

#[derive(Clone, Copy, Deserialize)]
enum Curve {
    X25519,
    #[serde(rename = "CurveP256")]
    P256,
    #[serde(rename = "CurveP384")]
    P384,
    #[serde(rename = "CurveP521")]
    P521,
}

impl TlsSection {
    fn build(&self, read: &mut Read) -> anyhow::Result<Option<Tls>> {
        let mut pem = |file: &Option<PathBuf>, inline: &Option<String>| {
            let inline = inline.clone().filter(|text| !text.is_empty()).map(String::into_bytes);
            file.as_ref().filter(|file| !file.as_os_str().is_empty()).map_or(Ok(inline), |file| read(file).map(Some))
        };
        let client_ca = self.client_ca(pem(&self.client_ca_file, &self.client_ca)?)?;
        let mut tls = match (pem(&self.cert_file, &self.cert)?, pem(&self.key_file, &self.key)?) {
            (Some(certificate), Some(key)) => Tls::new(certificate, key),
            (None, None) if client_ca.is_none() => return Ok(None),
            _ => anyhow::bail!("TLS needs both `cert_file` and `key_file` (or `cert` and `key`)"),
        };
        tls.client_ca = client_ca;
        self.narrow(&mut tls)?;
        Ok(Some(tls))
    }

    fn client_ca(&self, pem: Option<Vec<u8>>) -> anyhow::Result<Option<ClientCa>> {
        const USE_STRICT: &str = "set `client_auth_type: RequireAndVerifyClientCert`";
        let policy = self.client_auth_type.unwrap_or(ClientAuth::NoClientCert);
        let required = policy == ClientAuth::RequireAndVerifyClientCert;
        for name in &self.client_allowed_sans {
            if !required {
                return Err(ConfigError::at(name, format!("`client_allowed_sans` has no effect: {USE_STRICT}")).into());
            }
            if name.value.contains('@') && !name.value.contains(':') {
                return Err(
                    ConfigError::at(name, "e-mail names are not supported: use a DNS name, an IP or a URI").into()
                );
            }
        }
        let allowed_names = self.client_allowed_sans.iter().map(|name| name.value.clone()).collect();
        match (policy, pem) {
            (ClientAuth::NoClientCert, None) => Ok(None),
            (ClientAuth::NoClientCert, Some(_)) => anyhow::bail!("the client CA has no effect: {USE_STRICT}"),
            (ClientAuth::RequestClientCert | ClientAuth::RequireAnyClientCert, _) => {
                anyhow::bail!("this `client_auth_type` checks no certificate, and is not supported: {USE_STRICT}")
            }
            (_, None) => anyhow::bail!("this `client_auth_type` needs `client_ca_file`"),
            (_, Some(pem)) => Ok(Some(ClientCa { pem, required, allowed_names })),
        }
    }

    /// Each list says what is permitted, so an entry that rustls lacks is simply never chosen.
    fn narrow(&self, tls: &mut Tls) -> anyhow::Result<()> {
        let permitted = self.min_version.unwrap_or(Version::Tls12)..=self.max_version.unwrap_or(Version::Tls13);
        tls.versions.retain(|supported| {
            permitted.contains(if supported.version == ProtocolVersion::TLSv1_3 {
                &Version::Tls13
            } else {
                &Version::Tls12
            })
        });
        anyhow::ensure!(!tls.versions.is_empty(), "`min_version` to `max_version` must include TLS12 or TLS13");
        tls.prefer_server_ciphers = self.prefer_server_cipher_suites.unwrap_or(true);

        // As in Go, the list does not touch TLS 1.3.
        if !self.cipher_suites.is_empty() {
            let (modern, older): (Vec<_>, Vec<_>) = tls.crypto.cipher_suites.iter().partition(|s| s.tls13().is_some());
            let name = |suite: &SupportedCipherSuite| suite.suite().as_str().unwrap_or_default();
            let listed = self.cipher_suites.iter().filter_map(|listed| older.iter().find(|s| name(s) == listed));
            let listed: Vec<_> = listed.copied().collect();
            let known = older.iter().map(name).collect::<Vec<_>>().join(", ");
            anyhow::ensure!(!listed.is_empty(), "`cipher_suites` must include one of {known}");
            tls.crypto.cipher_suites = [modern, listed].concat();
        }
        if !self.curve_preferences.is_empty() {
            let groups = self.curve_preferences.iter().map(|curve| match curve {
                Curve::X25519 => NamedGroup::X25519,
                Curve::P256 => NamedGroup::secp256r1,
                Curve::P384 => NamedGroup::secp384r1,
                Curve::P521 => NamedGroup::secp521r1,
            });
            let supported = std::mem::take(&mut tls.crypto.kx_groups);
            tls.crypto.kx_groups.extend(groups.filter_map(|group| supported.iter().find(|each| each.name() == group)));
            anyhow::ensure!(
                !tls.crypto.kx_groups.is_empty(),
                "`curve_preferences` must include X25519, CurveP256 or CurveP384"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Access, String> {
        Access::parse(text.as_bytes(), &mut |_| Ok(b"hunter2".into())).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn a_file_that_sets_nothing_is_plain_http() {
        for text in ["", "tls_server_config:\nbasic_auth_users:\n", "http_server_config: {http2: false}"] {
            let access = parse(text).unwrap();
            assert!(access.tls.is_none() && access.headers.is_empty());
        }
    }

    #[test]
    fn what_cannot_work_is_refused_without_quoting_a_secret() {
        let tls = |keys: &str| format!("tls_server_config: {{cert_file: a, key_file: b, {keys}}}");
        let strict = "client_auth_type: RequireAndVerifyClientCert";
        let cases = [
            ("tls_config: {}".into(), "line 1: unknown key `tls_config`; the nearest is `tls_server_config`"),
            ("rate_limit: {burst: 1}".into(), "line 1: `rate_limit` is not supported"),
            ("basic_auth_users:\n  ann: hunter2".into(), "line 2: expected a bcrypt hash"),
            ("basic_auth_users: hunter2".into(), "line 1: expected `key: value` pairs"),
            ("http_server_config: {headers: {Server: a}}".into(), "only these headers can be set"),
            ("http_server_config: {headers: {X-Frame-Options: a}}".into(), "must be deny or sameorigin"),
            ("tls_server_config: {key: hunter2}".into(), "TLS needs both"),
            (tls(""), "the TLS certificate is not in PEM form"),
            (tls("client_ca_file: c"), "the client CA has no effect"),
            (tls("client_allowed_sans: [a]"), "`client_allowed_sans` has no effect"),
            (tls("client_auth_type: RequireAnyClientCert"), "checks no certificate"),
            (tls(strict), "needs `client_ca_file`"),
            (tls(&format!("{strict}, client_allowed_sans: [a@b.org]")), "e-mail names are not supported"),
            (tls("max_version: TLS11"), "must include TLS12 or TLS13"),
            (tls("cipher_suites: [TLS_RSA_WITH_AES_128_CBC_SHA]"), "must include one of TLS_ECDHE_"),
            (tls("curve_preferences: [CurveP521]"), "must include X25519"),
        ];
        for (text, expected) in cases {
            let complaint = parse(&text).err().unwrap();
            assert!(complaint.contains(expected) && !complaint.contains("hunter2"), "{text} gave {complaint}");
        }
    }
}
