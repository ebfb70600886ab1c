//! Chooses the proxy for an API server by kubectl's rules, which are those of Go's net/http.

use std::net::IpAddr;

use anyhow::{Result, bail};
use http::Uri;
use ipnet::IpNet;

const SOCKS_PORT: u16 = 1080;

/// `variable` reads the environment.
pub fn choose(server: &Uri, proxy_url: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Uri>> {
    // NO_PROXY is about the environment's proxy only.
    if let Some(url) = proxy_url.filter(|url| !url.is_empty()) {
        return parse(url, "proxy-url").map(Some);
    }
    let in_either_case = |name: &str| {
        [name, &name.to_lowercase()].into_iter().find_map(|name| variable(name).filter(|value| !value.is_empty()))
    };
    let (name, default_port) = match server.scheme_str() {
        Some("http") => ("HTTP_PROXY", 80),
        _ => ("HTTPS_PROXY", 443),
    };
    let Some(url) = in_either_case(name) else { return Ok(None) };
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(default_port);
    let no_proxy = in_either_case("NO_PROXY").unwrap_or_default().to_lowercase();
    if is_loopback(&host) || no_proxy.split(',').any(|entry| exempts(entry.trim(), &host, port)) {
        return Ok(None);
    }
    parse(&url, name).map(Some)
}

/// No error quotes the URL, which may hold a password.
fn parse(url: &str, setting: &str) -> Result<Uri> {
    let (scheme, rest) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
    let scheme = scheme.to_lowercase();
    if !matches!(&*scheme, "http" | "https" | "socks5" | "socks5h") {
        bail!("{setting} must begin with http://, https:// or socks5://");
    }
    let Ok(proxy) = format!("{scheme}://{rest}").parse::<Uri>() else {
        bail!("{setting} is not a URL: write it as http://HOST:PORT");
    };
    match proxy.authority() {
        Some(authority) if scheme.starts_with("socks") && proxy.port().is_none() => {
            Ok(format!("{scheme}://{authority}:{SOCKS_PORT}").parse()?)
        }
        _ => Ok(proxy),
    }
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

/// An entry of NO_PROXY that makes no sense exempts nothing.
fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        Some((name, only_port)) if entry.parse::<IpAddr>().is_err() => {
            if only_port.parse() != Ok(port) {
                return false;
            }
            name.trim_matches(['[', ']'])
        }
        _ => entry,
    };
    if address.is_some() {
        return name.parse().ok() == address;
    }
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(domain) => is_below(host, domain),
        None => host == name || is_below(host, name),
    }
}

fn is_below(host: &str, domain: &str) -> bool {
    !domain.is_empty() && host.strip_suffix(domain).is_some_and(|start| start.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, proxy_url: Option<&str>, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let variable = |wanted: &str| variables.iter().find(|(name, _)| *name == wanted).map(|it| it.1.to_owned());
        Ok(choose(&server.parse().unwrap(), proxy_url, variable)?.map(|proxy| proxy.to_string()))
    }

    fn is_proxied(server: &str, no_proxy: &str) -> bool {
        chosen(server, None, &[("https_proxy", "proxy:3128"), ("no_proxy", no_proxy)]).unwrap().is_some()
    }

    #[test]
    fn loopback_is_never_reached_through_the_environments_proxy() {
        for server in ["https://127.0.0.1:6443", "https://localhost", "https://[::1]:6443", "https://127.8.0.1"] {
            assert!(!is_proxied(server, ""), "{server}");
        }
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, exempting, others) in [
            (
                "https://api.example.org",
                &["*", "example.org", ".example.org", "*.example.org", "a, API.example.org:443 ,"][..],
                &["", ",", "ample.org", ".api.example.org", "example.org:6443", "10.0.0.0/8", "<local>"][..],
            ),
            ("https://192.0.2.7:6443", &["192.0.2.7", "192.0.2.0/24", "192.0.2.7:6443"], &["2.7", "192.0.3.0/24"]),
            ("https://[2001:db8::7]", &["2001:db8::7", "[2001:db8::7]:443", "2001:db8::/32"], &["2001:db8::8"]),
        ] {
            for no_proxy in exempting {
                assert!(!is_proxied(server, no_proxy), "{server} with {no_proxy}");
            }
            for no_proxy in others {
                assert!(is_proxied(server, no_proxy), "{server} with {no_proxy}");
            }
        }
    }

    #[test]
    fn the_kubeconfigs_proxy_outranks_the_environment() {
        let variables = [("HTTPS_PROXY", "other:1"), ("NO_PROXY", "*")];
        let proxy = chosen("https://127.0.0.1", Some("socks5://jump"), &variables).unwrap();
        assert_eq!(proxy.as_deref(), Some("socks5://jump:1080/"));
    }

    #[test]
    fn the_servers_scheme_picks_the_variable() {
        let variables = [("HTTP_PROXY", "plain:1"), ("HTTPS_PROXY", "secure:1")];
        assert_eq!(chosen("http://api", None, &variables).unwrap().as_deref(), Some("http://plain:1/"));
        assert_eq!(chosen("https://api", None, &variables).unwrap().as_deref(), Some("http://secure:1/"));
    }

    #[test]
    fn a_bad_proxy_is_named_by_its_setting_and_not_quoted() {
        for url in ["ftp://u:hunter2@proxy", "http://u:hunter2@pro xy"] {
            let error = chosen("https://api", None, &[("HTTPS_PROXY", url)]).unwrap_err().to_string();
            assert!(error.starts_with("HTTPS_PROXY ") && !error.contains("hunter2"), "{error}");
        }
    }
}
