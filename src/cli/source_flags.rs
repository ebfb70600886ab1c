//! The flags of `serve` that turn on the audit log and controllers' logs.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::flags::namespace_name;
use crate::{
    model::Settings,
    net::Address,
    sources::{audit, cluster::Scope, decode::log::Markers, logs},
};

#[derive(Args)]
#[command(next_help_heading = "Audit log")]
pub struct AuditFlags {
    /// Receive the API server's audit webhook here, such as :19410. Needs TLS, and a token or a client CA
    #[arg(long = "audit.listen-address", id = "audit.listen-address", value_name = "ADDRESS")]
    listen_address: Option<Address>,
    /// The webhook's certificate, as PEM
    #[arg(long = "audit.tls-cert-file", value_name = "FILE", requires = "audit.listen-address")]
    tls_cert_file: Option<PathBuf>,
    /// The webhook's private key, as PEM
    #[arg(long = "audit.tls-key-file", value_name = "FILE", requires = "audit.listen-address")]
    tls_key_file: Option<PathBuf>,
    /// Admit requests that bear the token in this file
    #[arg(long = "audit.token-file", value_name = "FILE", requires = "audit.listen-address")]
    token_file: Option<PathBuf>,
    /// Admit clients whose certificate this CA has signed
    #[arg(long = "audit.client-ca-file", value_name = "FILE", requires = "audit.listen-address")]
    client_ca_file: Option<PathBuf>,
    /// Follow this audit log from its end, through rotation and truncation
    #[arg(long = "audit.file", id = "audit.file", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl AuditFlags {
    pub fn options(self, scope: &Scope) -> Result<audit::Options> {
        let Self { listen_address, tls_cert_file, tls_key_file, token_file, client_ca_file, file } = self;
        let webhook = match (listen_address, tls_cert_file.zip(tls_key_file)) {
            (None, _) => None,
            (_, None) => bail!("the audit webhook needs TLS: give --audit.tls-cert-file and --audit.tls-key-file"),
            _ if token_file.is_none() && client_ca_file.is_none() => {
                bail!("the audit webhook must know its callers: give --audit.token-file or --audit.client-ca-file")
            }
            (Some(listen_address), Some((cert_file, key_file))) => {
                Some(audit::WebhookOptions { listen_address, cert_file, key_file, token_file, client_ca_file })
            }
        };
        Ok(audit::Options { webhook, file, namespace: scope.namespace.clone(), resources: scope.filter.clone() })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Controllers' logs")]
pub struct PodLogFlags {
    /// Follow the logs of pods that hold a leader lock or write to the API server. The next two narrow this
    #[arg(long = "logs.controllers")]
    controllers: bool,
    /// Follow the logs of this namespace's pods; may be repeated
    #[arg(long = "logs.namespace", value_name = "NAME", value_delimiter = ',', value_parser = namespace_name)]
    namespaces: Vec<String>,
    /// Follow only pods with these labels. Without --logs.namespace, in every watched namespace
    #[arg(long = "logs.selector", value_name = "SELECTOR")]
    selector: Option<String>,
    /// The most containers to follow at once
    #[arg(long = "logs.max-streams", value_name = "COUNT", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    max_streams: u16,
}

impl PodLogFlags {
    pub fn options(mut self, scope: &Scope, settings: &Settings, found: logs::ControllerPods) -> Result<logs::Options> {
        if self.controllers && !scope.filter.admits(&"pods".into()) {
            bail!(
                "--logs.controllers finds controllers among the watched pods: let `resources` in the config admit `pods`"
            );
        }
        self.namespaces.sort();
        self.namespaces.dedup();
        let namespaces = if self.namespaces.is_empty() && (self.controllers || self.selector.is_some()) {
            vec![scope.namespace.clone()]
        } else {
            self.namespaces.into_iter().map(Some).collect()
        };
        Ok(logs::Options {
            namespaces,
            selector: self.selector,
            controllers: self.controllers.then_some(found),
            max_streams: self.max_streams.into(),
            markers: Markers::new(&settings.all_profiles()),
        })
    }
}
