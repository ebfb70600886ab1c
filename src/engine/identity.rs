//! One name for each controller, whichever source speaks of it.

use std::sync::Arc;

use super::{pool::Pool, table::Table};
use crate::model::{ApiRequest, Controller, Glob, LogOrigin, Name, ObjectRef, Party, Resource, Time};

/// Defaults of scaffolds and client libraries, which many unrelated programs share.
const GENERIC_MANAGERS: [&str; 22] = [
    "",
    "manager",
    "main",
    "app",
    "operator",
    "controller",
    "controller-manager",
    "controller-runtime",
    "__debug_bin",
    "unknown",
    "Go-http-client",
    "kopf",
    "OpenAPI-Generator",
    "Swagger-Codegen",
    "python-requests",
    "Python",
    "okhttp",
    "fabric8-kubernetes-client",
    "fabric8",
    "Kubernetes Java Client",
    "node-fetch",
    "axios",
];

const GENERIC_ACCOUNTS: [&str; 6] = ["default", "manager", "operator", "controller", "controller-manager", "app"];

/// Programs that run Kubernetes' own loops, each under a ServiceAccount named for it.
const CONTROL_PLANES: [&str; 4] = ["kube-controller-manager", "cloud-controller-manager", "k3s", "kubelite"];

const MAX_LEARNED: usize = 20_000;
const LEARNED_SECONDS: f64 = 24.0 * 3600.0;

/// Who made a write, as far as is known.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Writer {
    pub party: Party,
    /// As it was recorded. `None` if the write left no trace.
    pub manager: Option<Name>,
    /// The user and pod from the audit log, which tell copies of one program apart.
    pub account: Option<(Name, Option<Name>)>,
}

impl Writer {
    pub fn is_unknown(&self) -> bool {
        self.party.controller.is_unknown()
    }

    /// A tool that people run by hand.
    pub fn is_person(&self) -> bool {
        let manager = self.manager.as_deref().unwrap_or_default();
        let is_program = self.account.as_ref().is_some_and(|(user, _)| service_account(user).is_some());
        !is_program && (manager.starts_with("kubectl") || matches!(manager, "oc" | "helm" | "k9s" | "Mozilla"))
    }
}

pub fn is_control_plane(controller: &str) -> bool {
    CONTROL_PLANES.contains(&controller)
}

pub struct Identity {
    aliases: Vec<(Glob, Controller)>,
    writers: Pool<Writer>,
    unknown: Arc<Writer>,
    /// What a generic manager stands for on a resource; `None` once two programs have used it there.
    by_resource: Table<(Name, Resource), Option<Controller>>,
    by_object: Table<(Name, ObjectRef), Option<Controller>>,
    /// By namespace and name.
    by_pod: Table<(Name, Name), Controller>,
}

impl Identity {
    pub fn new(aliases: impl IntoIterator<Item = (Glob, String)>) -> Self {
        let mut aliases: Vec<_> = aliases.into_iter().map(|(from, to)| (from, to.as_str().into())).collect();
        aliases.sort_by_key(|(from, _)| (from.0.contains('*'), std::cmp::Reverse(from.0.len())));
        Self {
            aliases,
            writers: Pool::default(),
            unknown: Arc::new(Writer { party: Controller::unknown().into(), manager: None, account: None }),
            by_resource: Table::new(MAX_LEARNED, LEARNED_SECONDS),
            by_object: Table::new(MAX_LEARNED, LEARNED_SECONDS),
            by_pod: Table::new(MAX_LEARNED, LEARNED_SECONDS),
        }
    }

    pub fn unknown(&self) -> Arc<Writer> {
        self.unknown.clone()
    }

    pub fn of_manager(&mut self, manager: Option<&str>, object: &ObjectRef) -> Arc<Writer> {
        let Some(manager) = manager.map(Name::from) else { return self.unknown() };
        let party = self.controller(&manager, object).into();
        self.intern(Writer { party, manager: Some(manager), account: None })
    }

    pub fn of_request(&mut self, request: &ApiRequest) -> Arc<Writer> {
        let ApiRequest { manager, object, time, .. } = request;
        let account = service_account(&request.user);
        let account_alias = || account.and_then(|(namespace, name)| self.alias(&format!("{namespace}/{name}")));
        let controller = match self.alias(manager).or_else(account_alias) {
            Some(alias) => alias,
            None if !is_generic(manager) => self.aliased(without_hash(manager)),
            None => match account {
                Some((namespace, name)) if GENERIC_ACCOUNTS.contains(&name) => {
                    format!("{namespace}/{name}").as_str().into()
                }
                Some((_, name)) => self.aliased(name),
                None => self.anonymous(manager, object),
            },
        };
        if &*controller != without_hash(manager) {
            self.learn(manager, object, &controller, *time);
        }
        if let Some(((namespace, _), pod)) = account.zip(request.pod.as_ref()) {
            // A program may use several managers, and its log must not move between them.
            self.by_pod.touch(&(namespace.into(), pod.clone()), *time, || controller.clone());
        }
        let reconciler = account.filter(|(namespace, _)| *namespace == "kube-system" && is_control_plane(manager));
        let party = Party { controller, reconciler: reconciler.map(|(_, name)| name.into()) };
        let account = Some((request.user.clone(), request.pod.clone()));
        self.intern(Writer { party, manager: Some(manager.clone()), account })
    }

    pub fn of_log(&self, origin: &LogOrigin) -> Controller {
        match origin {
            LogOrigin::File(name) => self.aliased(name),
            LogOrigin::Pod { namespace, pod, workload } => (self.alias(workload))
                .or_else(|| self.by_pod.get(&(namespace.clone(), pod.clone())).cloned())
                .unwrap_or_else(|| Controller::from(&**workload)),
        }
    }

    /// A generic manager stands for what it does on the object that its Event is about, else for who writes its Events.
    pub fn event_controller(&self, manager: &Name, subject: &ObjectRef) -> Controller {
        let on_events = || {
            ["events", "events.events.k8s.io"]
                .into_iter()
                .find_map(|events| self.learned(manager, &ObjectRef::new(events, "", "")))
        };
        let is_unlearned = self.learned(manager, subject).is_none() && self.alias(manager).is_none();
        is_unlearned.then(on_events).flatten().unwrap_or_else(|| self.controller(manager, subject))
    }

    /// The writer's name by what has been learned since its write.
    pub fn current(&self, writer: &Writer, object: &ObjectRef) -> Party {
        match (&writer.manager, &writer.account) {
            (Some(manager), None) => self.controller(manager, object).into(),
            _ => writer.party.clone(),
        }
    }

    pub fn controller(&self, manager: &Name, object: &ObjectRef) -> Controller {
        self.alias(manager).or_else(|| self.learned(manager, object)).unwrap_or_else(|| {
            if is_generic(manager) { self.anonymous(manager, object) } else { self.aliased(without_hash(manager)) }
        })
    }

    fn learned(&self, manager: &Name, object: &ObjectRef) -> Option<Controller> {
        match self.by_resource.get(&(manager.clone(), object.resource.clone()))? {
            Some(only) => Some(only.clone()),
            None => self.by_object.get(&(manager.clone(), object.clone()))?.clone(),
        }
    }

    fn learn(&mut self, manager: &Name, object: &ObjectRef, controller: &Controller, time: Time) {
        let agree = |known: Option<&mut Option<Controller>>| {
            known.is_some_and(|known| known.take_if(|known| known != controller).is_none() && known.is_some())
        };
        let make = || Some(controller.clone());
        if !agree(self.by_resource.touch(&(manager.clone(), object.resource.clone()), time, make)) {
            agree(self.by_object.touch(&(manager.clone(), object.clone()), time, make));
        }
    }

    fn anonymous(&self, manager: &str, object: &ObjectRef) -> Controller {
        let manager = if manager.is_empty() { "unknown" } else { manager };
        let group = Some(object.resource.group()).filter(|group| !group.is_empty()).unwrap_or("core");
        self.aliased(&format!("{manager}@{group}"))
    }

    fn alias(&self, name: &str) -> Option<Controller> {
        self.aliases.iter().find(|(from, _)| from.matches(name)).map(|(_, to)| to.clone())
    }

    fn aliased(&self, name: &str) -> Controller {
        self.alias(name).unwrap_or_else(|| name.into())
    }

    fn intern(&mut self, writer: Writer) -> Arc<Writer> {
        let writer = Arc::new(writer);
        self.writers.intern(&*writer, || writer.clone())
    }

    pub fn expire(&mut self, now: Time) {
        self.by_resource.expire(now);
        self.by_object.expire(now);
        self.by_pod.expire(now);
    }

    pub fn evicted(&self) -> u64 {
        self.by_resource.evicted + self.by_object.evicted + self.by_pod.evicted
    }
}

fn is_generic(manager: &str) -> bool {
    GENERIC_MANAGERS.contains(&manager)
}

fn service_account(user: &str) -> Option<(&str, &str)> {
    user.strip_prefix("system:serviceaccount:")?.split_once(':')
}

/// Crossplane and others give each object a manager of its own, ending in a hash or a uid.
fn without_hash(manager: &str) -> &str {
    let is_hash = |text: &str| {
        let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit() || (byte == b'-' && text.len() == 36));
        text.len() >= 8 && is_hex && text.bytes().any(|byte| byte.is_ascii_digit())
    };
    let mut cuts = manager.match_indices(['-', '/', '_', '.', ':']).map(|(at, _)| at);
    cuts.find(|at| *at > 0 && is_hash(&manager[at + 1..])).map_or(manager, |at| &manager[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_or_uid_at_the_end_is_dropped() {
        assert_eq!(without_hash("crossplane.io/composed/9f86d081884c7d659a2feaa0c55ad015"), "crossplane.io/composed");
        assert_eq!(without_hash("my-agent-8a15e560-d0a7-4be6-b54a-414df192098f"), "my-agent");
        assert_eq!(without_hash("operator-v2"), "operator-v2");
        assert_eq!(without_hash("feed-deadbeef"), "feed-deadbeef");
    }
}
