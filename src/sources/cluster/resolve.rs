//! From what a person types to an object, by kubectl's rules.

use anyhow::{Result, anyhow, bail};

use super::{
    api::Api,
    discovery::{Catalog, Discovery, Served},
    failure::Failure,
    page::Page,
    scope::{Target, select},
};
use crate::model::ObjectRef;

/// An object that is deleted and made again in a loop may be absent just now.
const APPEARANCE_SECONDS: &str = "3";

/// `kind` is a plural, singular, kind or short name, with or without `.group` or `.version.group`.
pub async fn find_resource(api: &Api, kind: &str) -> Result<Served> {
    let catalog = Discovery::new(api.clone()).run().await.map_err(|failure| api.explain(&failure))?;
    catalog.resolve(kind).cloned()
}

/// Whether the object is there, or appears within a moment. It takes the permissions that watching it does.
pub async fn exists(api: &Api, served: &Served, object: &ObjectRef) -> Result<bool, Failure> {
    let target = Target::new(served, Some(&object.namespace), Some(select("metadata.name", &object.name)));
    let (mut reply, mut page) = (api.get(&target.url(&[])).await?, Page::default());
    while let Some(chunk) = reply.prompt_chunk().await? {
        if page.next(&mut &chunk[..]).is_some() {
            return Ok(true);
        }
    }
    let version = page.finish()?.resource_version;
    let url = target.url(&[("watch", "true"), ("resourceVersion", &version), ("timeoutSeconds", APPEARANCE_SECONDS)]);
    let first = api.get(&url).await?.prompt_chunk().await?;
    Ok(first.is_some_and(|event| event.starts_with(br#"{"type":"ADDED""#)))
}

impl Catalog {
    fn resolve(&self, typed: &str) -> Result<&Served> {
        let lower = typed.to_lowercase();
        let (name, qualifier) = lower.split_once('.').unwrap_or((&lower, ""));
        let in_group = |served: &Served| {
            let group = served.resource.group();
            let after_version = qualifier.split_once('.').filter(|(version, _)| is_version(version));
            qualifier == group || after_version.is_some_and(|(_, rest)| rest == group)
        };
        let group_begins_so = |served: &Served| served.resource.group().starts_with(qualifier);
        let by_name = |served: &Served| served.names().any(|known| known == name);
        let by_short_name = |served: &Served| served.short_names.iter().any(|short| short == name);
        let first = |named: &dyn Fn(&Served) -> bool| {
            let mut candidates = self.resources.iter().filter(|served| named(served));
            candidates.clone().find(|served| in_group(served)).or_else(|| candidates.find(|it| group_begins_so(it)))
        };
        let served = first(&by_name).or_else(|| first(&by_short_name)).ok_or_else(|| self.unknown(typed, name))?;
        if !served.watchable {
            bail!("{} cannot be watched: see `kubectl api-resources --verbs=watch`", served.resource);
        }
        Ok(self.first_name(served))
    }

    fn unknown(&self, typed: &str, name: &str) -> anyhow::Error {
        let distance = |served: &Served| {
            let names = served.names().chain(served.short_names.iter().cloned());
            let likeness = names.map(|known| strsim::jaro_winkler(name, &known)).fold(0.0, f64::max);
            1.0 - likeness
        };
        let watchable = self.resources.iter().filter(|served| served.watchable);
        let nearest = watchable.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let guess = nearest.map(|served| format!("did you mean {}? ", served.resource)).unwrap_or_default();
        let broken: Vec<&str> = self.broken.iter().map(String::as_str).collect();
        let caveat = if broken.is_empty() { String::new() } else { format!(" ({} did not answer)", broken.join(", ")) };
        anyhow!("the server has no kind {typed:?}{caveat}: {guess}`kubectl api-resources` lists them all")
    }
}

impl Served {
    fn names(&self) -> impl Iterator<Item = String> {
        [self.plural.clone(), self.singular.clone(), self.kind.to_lowercase()].into_iter().filter(|it| !it.is_empty())
    }
}

fn is_version(text: &str) -> bool {
    text.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(typed: &str) -> Result<String> {
        let catalog = Catalog::from_lines(&[
            "v1 events Event ev",
            "v1 services Service svc",
            "apps/v1 deployments Deployment deploy",
            "events.k8s.io/v1 events Event ev",
            "config.openshift.io/v1 clusteroperators ClusterOperator co network",
            "config.openshift.io/v1 networks Network",
            "serving.knative.dev/v1 services Service ksvc",
        ]);
        Ok(catalog.resolve(typed)?.resource.to_string())
    }

    #[test]
    fn a_kind_is_found_by_any_name_that_kubectl_takes() {
        for typed in ["deploy", "Deployment", "deployments.apps", "deployment.v1.apps", "deploy.app"] {
            assert_eq!(resolve(typed).unwrap(), "deployments.apps", "{typed}");
        }
        assert_eq!(resolve("co").unwrap(), "clusteroperators.config.openshift.io");
        assert_eq!(resolve("events.events.k8s.io").unwrap(), "events");
    }

    #[test]
    fn the_core_group_and_full_names_come_first() {
        assert_eq!(resolve("service").unwrap(), "services");
        assert_eq!(resolve("services.v1.").unwrap(), "services");
        assert_eq!(resolve("service.serving").unwrap(), "services.serving.knative.dev");
        assert_eq!(resolve("network").unwrap(), "networks.config.openshift.io");
    }

    #[test]
    fn a_misspelt_kind_or_group_gets_the_nearest() {
        for typed in ["deplyoment", "dploy", "deployments.aps"] {
            assert!(resolve(typed).unwrap_err().to_string().contains("did you mean deployments.apps?"), "{typed}");
        }
    }
}
