//! Runs a kubeconfig's credential plugin. kube would run it again for each request in a token's last minute.

use std::{
    io::{self, IsTerminal},
    process::Stdio,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use super::Failure;

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

/// Puts what the plugin gives in the plugin's place, and returns when that expires.
pub async fn resolve(user: &mut AuthInfo) -> Result<Option<Timestamp>, Failure> {
    let Some(plugin) = user.exec.take() else { return Ok(None) };
    if user.token.is_some() || user.password.is_some() || user.auth_provider.is_some() {
        return Ok(None);
    }
    let status = run(&plugin).await?;
    user.token = status.token.map(Into::into);
    if let (Some(certificate), Some(key)) = (status.client_certificate_data, status.client_key_data) {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    } else if user.token.is_none() {
        return Err(failure("gave no credentials"));
    }
    let expiry = status.expiration_timestamp.map(|time| time.parse()).transpose();
    expiry.map_err(|_| failure("gave an expirationTimestamp that is not a time"))
}

/// No error quotes the plugin's output, which may be a token.
async fn run(plugin: &ExecConfig) -> Result<Status, Failure> {
    let program = plugin.command.as_deref().ok_or_else(|| failure("has no command"))?;
    let may_prompt = plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    let is_interactive = may_prompt && io::stdin().is_terminal();
    let mut request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": is_interactive},
    });
    if let Some(cluster) = &plugin.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }

    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten());
    for variable in plugin.env.iter().flatten() {
        command.envs(variable.get("name").zip(variable.get("value")));
    }
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() });
    command.stderr(if may_prompt { Stdio::inherit() } else { Stdio::null() });
    command.stdout(Stdio::piped()).kill_on_drop(true);

    let cannot_run = |error| failure(&format!("cannot be run: {program}: {error}"));
    let output = command.spawn().map_err(cannot_run)?.wait_with_output().await.map_err(cannot_run)?;
    if !output.status.success() {
        return Err(failure(&format!("ended with {}", output.status)));
    }
    // client-go accepts YAML as well as JSON.
    let credential: ExecCredential =
        serde_saphyr::from_slice(&output.stdout).map_err(|_| failure("gave no credentials"))?;
    Ok(credential.status)
}

fn failure(what: &str) -> Failure {
    Failure::Credentials(format!("the credential plugin {what}"))
}
