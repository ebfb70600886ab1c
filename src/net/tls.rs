//! PEM files into a TLS server's settings.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use tokio_rustls::rustls::{
    self, CertificateError, DigitallySignedStruct, DistinguishedName, RootCertStore, ServerConfig, SignatureScheme,
    SupportedProtocolVersion,
    client::danger::HandshakeSignatureValid,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::{
        NoServerSessionStorage, WebPkiClientVerifier,
        danger::{ClientCertVerified, ClientCertVerifier},
    },
};

use crate::text;

pub struct Tls {
    certificate: Vec<u8>,
    key: Vec<u8>,
    pub client_ca: Option<ClientCa>,
    pub versions: Vec<&'static SupportedProtocolVersion>,
    /// Holds the cipher suites and curves.
    pub crypto: CryptoProvider,
    pub prefer_server_ciphers: bool,
}

pub struct ClientCa {
    pub pem: Vec<u8>,
    /// If not, a client may come without a certificate, though never with a bad one.
    pub required: bool,
    /// DNS names, IP addresses or URIs, of which the certificate must have one. Empty admits all.
    pub allowed_names: Vec<String>,
}

impl Tls {
    /// From the PEM text of a certificate chain and of its key.
    pub fn new(certificate: Vec<u8>, key: Vec<u8>) -> Self {
        #[allow(deprecated, reason = "ring has no post-quantum exchange, but it is the provider that kube links")]
        let (versions, crypto) = (rustls::ALL_VERSIONS.to_vec(), ring::default_provider());
        Self { certificate, key, client_ca: None, versions, crypto, prefer_server_ciphers: true }
    }

    pub fn server_config(self) -> anyhow::Result<ServerConfig> {
        let chain = certificates(&self.certificate, "the TLS certificate")?;
        // The parser's own error would quote the key.
        let key = PrivateKeyDer::from_pem_slice(text::of_file(&self.key).as_bytes())
            .map_err(|_| anyhow!("the TLS key is not an unencrypted private key in PEM form"))?;
        let crypto = Arc::new(self.crypto);
        let verifier = match self.client_ca {
            Some(ca) => ca.verifier(crypto.clone())?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mut config = ServerConfig::builder_with_provider(crypto)
            .with_protocol_versions(&self.versions)
            .context("the TLS versions, cipher suites and curves have nothing in common")?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => anyhow!("the TLS key does not belong to the certificate"),
                error => anyhow!("cannot use the TLS certificate and key: {error}"),
            })?;
        config.ignore_client_order = self.prefer_server_ciphers;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        // A resumed session would outlive its client's certificate.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        Ok(config)
    }
}

fn certificates(pem: &[u8], what: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let pem = text::of_file(pem);
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>().unwrap_or_default();
    ensure!(!found.is_empty(), "{what} is not in PEM form: expected a whole BEGIN CERTIFICATE block");
    Ok(found)
}

impl ClientCa {
    fn verifier(self, crypto: Arc<CryptoProvider>) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
        let mut roots = RootCertStore::empty();
        for certificate in certificates(&self.pem, "the client CA")? {
            roots.add(certificate).context("cannot use the client CA")?;
        }
        let builder = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), crypto);
        let chain = if self.required { builder } else { builder.allow_unauthenticated() }.build()?;
        Ok(if self.allowed_names.is_empty() {
            chain
        } else {
            Arc::new(NamedClients { chain, names: self.allowed_names })
        })
    }
}

/// Requires a certificate that `chain` accepts and that has one of `names`.
#[derive(Debug)]
struct NamedClients {
    chain: Arc<dyn ClientCertVerifier>,
    names: Vec<String>,
}

impl ClientCertVerifier for NamedClients {
    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        let verified = self.chain.verify_client_cert(leaf, intermediates, now)?;
        let leaf = webpki::EndEntityCert::try_from(leaf).map_err(|_| CertificateError::BadEncoding)?;
        // Names are compared exactly: a wildcard certificate does not stand for the names below it.
        let has = |name: &String| match ServerName::try_from(name.as_str()) {
            Ok(ip @ ServerName::IpAddress(_)) => leaf.verify_is_valid_for_subject_name(&ip).is_ok(),
            _ => leaf.valid_dns_names().chain(leaf.valid_uri_names()).any(|own| own == name),
        };
        if self.names.iter().any(has) { Ok(verified) } else { Err(CertificateError::NotValidForName.into()) }
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.chain.root_hint_subjects()
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chain.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chain.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chain.supported_verify_schemes()
    }
}
