//! Which resources the API server serves. One broken group must not hide the others, nor look deleted.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use http::header;
use kube::core::discovery::v2::{ACCEPT_AGGREGATED_DISCOVERY_V2, APIGroupDiscovery};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    api::{Api, PROMPT_TIME},
    failure::Failure,
};
use crate::model::{Name, Resource, api_group};

/// A thousand CRDs take about 1 MiB.
const DOCUMENT_BYTES: usize = 32 << 20;

/// For servers before 1.27, which need a request for each group and version.
const REQUESTS_AT_ONCE: usize = 4;

/// A resource, in the version that the server prefers.
#[derive(Clone, Debug, PartialEq)]
pub struct Served {
    pub resource: Resource,
    pub api_version: String,
    pub plural: String,
    pub kind: Name,
    pub short_names: Vec<String>,
    pub singular: String,
    pub namespaced: bool,
    pub watchable: bool,
}

impl Served {
    /// The URL of the collection. A cluster-scoped resource has no use for `namespace`.
    pub fn path(&self, namespace: Option<&str>) -> String {
        let within = namespace.filter(|_| self.namespaced).map(|name| format!("/namespaces/{name}"));
        format!("{}{}/{}", version_path(&self.api_version), within.unwrap_or_default(), self.plural)
    }
}

fn version_path(api_version: &str) -> String {
    format!("{}/{api_version}", if api_group(api_version).is_empty() { "/api" } else { "/apis" })
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// In the server's order of priority, which settles an ambiguous name.
    pub resources: Vec<Served>,
    /// Groups that are registered and do not answer.
    pub broken: BTreeSet<String>,
}

impl Catalog {
    /// The first version to offer a resource is the preferred one.
    fn of(versions: impl Iterator<Item = Version>) -> Self {
        let (mut catalog, mut seen) = (Self::default(), BTreeSet::new());
        for Version { api_version, entries } in versions {
            let group = api_group(&api_version);
            if entries.is_none() {
                catalog.broken.insert(group.to_owned());
            }
            for entry in entries.into_iter().flatten().filter(|entry| !entry.name.contains('/')) {
                let resource = Resource::new(&entry.name, group);
                if seen.insert(resource.clone()) {
                    catalog.resources.push(Served {
                        resource,
                        api_version: api_version.clone(),
                        watchable: ["list", "watch"].iter().all(|needed| entry.verbs.iter().any(|verb| verb == needed)),
                        plural: entry.name,
                        kind: entry.kind.as_str().into(),
                        short_names: entry.short_names,
                        singular: entry.singular_name,
                        namespaced: entry.namespaced,
                    });
                }
            }
        }
        catalog
    }
}

#[derive(Clone)]
struct Version {
    api_version: String,
    /// `None` if it does not answer.
    entries: Option<Vec<Entry>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    name: String,
    singular_name: String,
    kind: String,
    namespaced: bool,
    verbs: Vec<String>,
    short_names: Vec<String>,
}

/// What `/api` or `/apis` answers: `items` from a server with aggregated discovery, else one of the others.
#[derive(Deserialize)]
struct Root {
    items: Option<Vec<APIGroupDiscovery>>,
    versions: Option<Vec<String>>,
    groups: Option<Vec<Group>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    versions: Vec<GroupVersion>,
    preferred_version: Option<GroupVersion>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct GroupVersion {
    group_version: String,
}

#[derive(Deserialize)]
struct ResourceList {
    resources: Option<Vec<Entry>>,
}

pub struct Discovery {
    api: Api,
    /// By path: the ETag, and what came with it.
    known: BTreeMap<&'static str, (String, Vec<Version>)>,
    requests: u32,
}

impl Discovery {
    pub fn new(api: Api) -> Self {
        Self { api, known: BTreeMap::new(), requests: 0 }
    }

    pub async fn run(&mut self) -> Result<Catalog, Failure> {
        self.requests = 0;
        let (core, groups) = (self.read("/api").await?, self.read("/apis").await?);
        Ok(Catalog::of(core.into_iter().chain(groups)))
    }

    /// How many requests the last run took.
    pub fn cost(&self) -> u32 {
        self.requests
    }

    async fn read(&mut self, path: &'static str) -> Result<Vec<Version>, Failure> {
        let known = self.known.get(path);
        let mut headers = vec![(header::ACCEPT, ACCEPT_AGGREGATED_DISCOVERY_V2)];
        headers.extend(known.map(|(tag, _)| (header::IF_NONE_MATCH, tag.as_str())));
        self.requests += 1;
        let mut reply = match (self.api.get_with(path, &headers, PROMPT_TIME).await, known) {
            (Err(Failure::Status { code: 304, .. }), Some((_, versions))) => return Ok(versions.clone()),
            (answer, _) => answer?,
        };
        let api_versions = match parse(&reply.bytes(DOCUMENT_BYTES).await?)? {
            Root { items: Some(groups), .. } => {
                let versions: Vec<_> = groups.into_iter().flat_map(aggregated_versions).collect();
                self.known.extend(reply.header(header::ETAG).map(|tag| (path, (tag.to_owned(), versions.clone()))));
                return Ok(versions);
            }
            Root { groups: Some(groups), .. } => groups.into_iter().flat_map(preferred_first).collect(),
            Root { versions, .. } => versions.ok_or(Failure::Malformed)?,
        };
        self.requests += api_versions.len() as u32;
        let reads = stream::iter(api_versions).map(|api_version| read_version(self.api.clone(), api_version));
        Ok(reads.buffered(REQUESTS_AT_ONCE).collect().await)
    }
}

async fn read_version(api: Api, api_version: String) -> Version {
    let read = async {
        let mut reply = api.get_with(&version_path(&api_version), &[], PROMPT_TIME).await?;
        parse::<ResourceList>(&reply.bytes(DOCUMENT_BYTES).await?)
    };
    Version { entries: read.await.ok().map(|list| list.resources.unwrap_or_default()), api_version }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|_| Failure::Malformed)
}

fn preferred_first(Group { mut versions, preferred_version }: Group) -> impl Iterator<Item = String> {
    versions.sort_by_key(|version| Some(version) != preferred_version.as_ref());
    versions.into_iter().map(|version| version.group_version)
}

fn aggregated_versions(group: APIGroupDiscovery) -> impl Iterator<Item = Version> {
    let prefix = group.metadata.and_then(|metadata| metadata.name).filter(|name| !name.is_empty());
    let prefix = prefix.map(|name| name + "/").unwrap_or_default();
    group.versions.into_iter().map(move |version| {
        let entries = version.resources.into_iter().filter_map(|resource| {
            Some(Entry {
                name: resource.resource?,
                singular_name: resource.singular_resource.unwrap_or_default(),
                kind: resource.response_kind?.kind?,
                namespaced: resource.scope.as_deref() == Some("Namespaced"),
                verbs: resource.verbs,
                short_names: resource.short_names,
            })
        });
        Version {
            api_version: format!("{prefix}{}", version.version.unwrap_or_default()),
            entries: (version.freshness.as_deref() != Some("Stale")).then(|| entries.collect()),
        }
    })
}

#[cfg(test)]
impl Catalog {
    /// From lines of `apiVersion plural Kind shortName...`. All but Nodes are namespaced.
    pub fn from_lines(lines: &[&str]) -> Self {
        Self::of(lines.iter().map(|line| {
            let words: Vec<String> = line.split(' ').map(String::from).collect();
            let entry = Entry {
                name: words[1].clone(),
                singular_name: words[2].to_lowercase(),
                kind: words[2].clone(),
                namespaced: words[2] != "Node",
                verbs: vec!["list".into(), "watch".into()],
                short_names: words[3..].to_vec(),
            };
            Version { api_version: words[0].clone(), entries: Some(vec![entry]) }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_resource_comes_once_in_the_first_version_that_has_it() {
        let catalog = Catalog::from_lines(&[
            "v1 nodes Node",
            "v1 nodes/status Node",
            "a.io/v2 cats Cat",
            "a.io/v1 cats Cat",
            "a.io/v1 dogs Dog",
        ]);
        let paths: Vec<_> = catalog.resources.iter().map(|served| served.path(Some("x"))).collect();
        assert_eq!(paths, ["/api/v1/nodes", "/apis/a.io/v2/namespaces/x/cats", "/apis/a.io/v1/namespaces/x/dogs"]);
    }
}
