//! Finds the cluster and the credentials as kubectl does, and says what to do where it cannot.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use kube::{
    Config,
    config::{ExecAuthCluster, Kubeconfig, KubeconfigError},
};
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};

use super::proxy;
use crate::model::amounts;

/// Enough to find one's context among, and still one line.
const CONTEXTS_NAMED: usize = 10;

#[derive(Clone, Debug)]
pub enum Login {
    /// The context is fixed at the start: a later `kubectl config use-context` must not move us to another cluster.
    Kubeconfig {
        files: Vec<PathBuf>,
        context: String,
    },
    InCluster,
}

impl Login {
    pub fn find(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let files = match kubeconfig {
            Some(file) => vec![file.to_owned()],
            None => {
                let (files, absent): (Vec<_>, Vec<_>) = default_files().into_iter().partition(|file| file.exists());
                if files.is_empty() {
                    if context.is_none() && env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty())
                    {
                        return Ok(Self::InCluster);
                    }
                    bail!("no kubeconfig at {}: pass --kubeconfig FILE or set KUBECONFIG", names(&absent));
                }
                files
            }
        };
        let context = choose_context(&read(&files)?, context).with_context(|| names(&files))?;
        Ok(Self::Kubeconfig { files, context })
    }

    /// Reads the files anew.
    pub fn config(&self) -> Result<Config> {
        match self {
            Self::InCluster => Config::incluster().map_err(|error| {
                anyhow!("no kubeconfig, and no ServiceAccount in this pod ({error}): set automountServiceAccountToken")
            }),
            Self::Kubeconfig { files, context } => config_of(&read(files)?, context).map_err(|error| {
                anyhow!("{}: context {context:?}: {error}; see `kubectl config view --minify`", names(files))
            }),
        }
    }

    /// What to do about credentials that do not work.
    pub fn remedy(&self) -> String {
        match self {
            Self::InCluster => "check that the pod's ServiceAccount exists, and restart the pod".into(),
            Self::Kubeconfig { files, context } => {
                format!("log in again, or correct context {context:?} in {}", names(files))
            }
        }
    }
}

/// kube's own loader picks a proxy by other rules than kubectl's, and fails on a NO_PROXY that kubectl accepts.
fn config_of(kubeconfig: &Kubeconfig, context: &str) -> Result<Config> {
    let context = kubeconfig.contexts.iter().find(|named| named.name == context);
    let context = context.and_then(|named| named.context.as_ref()).context("it is empty")?;
    let cluster = kubeconfig.clusters.iter().find(|named| named.name == context.cluster);
    let cluster = cluster.and_then(|named| named.cluster.as_ref());
    let cluster = cluster.with_context(|| format!("there is no cluster {:?}", context.cluster))?;
    let user = kubeconfig.auth_infos.iter().find(|named| Some(&named.name) == context.user.as_ref());

    let server = cluster.server.as_ref().context("its cluster has no server")?;
    let mut config = Config::new(server.parse().context("its server is not a URL")?);
    if let Some(namespace) = context.namespace.as_ref().filter(|namespace| !namespace.is_empty()) {
        config.default_namespace = namespace.clone();
    }
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.disable_compression = cluster.disable_compression.unwrap_or(false);
    config.tls_server_name = cluster.tls_server_name.clone();
    config.proxy_url = proxy::choose(&config.cluster_url, cluster.proxy_url.as_deref(), |name| env::var(name).ok())?;
    config.auth_info = user.and_then(|named| named.auth_info.clone()).unwrap_or_default();

    // This reads the certificate authority, from its file or from the kubeconfig.
    let loaded_cluster = ExecAuthCluster::try_from(cluster)?;
    if let Some(pem) = &loaded_cluster.certificate_authority_data {
        let certificates: Result<_, _> =
            CertificateDer::pem_slice_iter(pem).map(|der| der.map(|der| der.to_vec())).collect();
        config.root_cert = Some(certificates.context("its certificate authority is not valid PEM")?);
    }
    if let Some(plugin) = &mut config.auth_info.exec
        && plugin.provide_cluster_info
    {
        plugin.cluster = Some(loaded_cluster);
    }
    Ok(config)
}

fn default_files() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).filter(|file| !file.as_os_str().is_empty()).collect(),
        None => vec![env::home_dir().unwrap_or_else(|| "~".into()).join(".kube/config")],
    }
}

fn names(files: &[PathBuf]) -> String {
    files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ")
}

fn read(files: &[PathBuf]) -> Result<Kubeconfig> {
    files.iter().try_fold(Kubeconfig::default(), |merged, file| {
        Kubeconfig::read_from(file).and_then(|next| merged.merge(next)).map_err(|error| {
            let file = file.display();
            match error {
                KubeconfigError::ReadConfig(error, _) => {
                    anyhow!("cannot read the kubeconfig {file}: {error}; check --kubeconfig and KUBECONFIG")
                }
                // The parser's message quotes the lines around the mistake, tokens and all.
                KubeconfigError::Parse(error) => {
                    let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
                    anyhow!("{file} is not a valid kubeconfig{line}: correct it, or pass another with --kubeconfig")
                }
                other => anyhow!("{file}: {other}"),
            }
        })
    })
}

fn choose_context(kubeconfig: &Kubeconfig, asked: Option<&str>) -> Result<String> {
    let known: Vec<&str> = kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
    let choices = amounts::some(&known, CONTEXTS_NAMED);
    match asked.or(kubeconfig.current_context.as_deref()).filter(|name| !name.is_empty()) {
        Some(name) if known.contains(&name) => Ok(name.to_owned()),
        _ if known.is_empty() => bail!("it has no context: log in to a cluster, or pass another with --kubeconfig"),
        Some(name) => bail!("no context {name:?}: pass --context with one of {choices}"),
        None => bail!("no current context: pass --context with one of {choices}"),
    }
}
