//! Leader locks in their three forms, and the pods that hold them.

use std::sync::Arc;

use serde::Deserialize;

use super::{
    facts::{Metadata, PodState},
    fingerprint::{Code, Node, Step},
    identity::Writer,
    objects::Objects,
    rhythm::Pace,
    table::{Ring, Table},
    workloads::{NodeState, Workloads},
};
use crate::model::{Name, ObjectRef, Time};

const LEADER_ANNOTATION: &str = "control-plane.alpha.kubernetes.io/leader";
const MAX_LOCKS: usize = 50_000;
const LEADER_RENEWALS: u8 = 3;

/// How long a deleted lock is remembered, for its successor to count as a change of leader.
const MEMORY_SECONDS: f64 = 3600.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Lease,
    Annotation,
    /// An empty object that a pod owns, with that pod's uid.
    ForLife(Code),
}

/// What a lock says.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub form: Form,
    /// Empty after a clean release. A value, so never shown.
    pub holder: Name,
    pub renewed: Option<Time>,
    pub seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    holder_identity: Option<String>,
    renew_time: Option<String>,
    lease_duration_seconds: Option<f64>,
}

impl Claim {
    pub fn read(object: &ObjectRef, root: Node<'_>, metadata: &Metadata<'_>) -> Option<Self> {
        let is_lease = &*object.resource == "leases.coordination.k8s.io";
        if !is_lease && !matches!(&*object.resource, "configmaps" | "endpoints") {
            return None;
        }
        // These say that a node or an API server is alive, and nobody competes for them.
        if &*object.namespace == "kube-node-lease"
            || root.at(&["metadata", "labels", "apiserver.kubernetes.io/identity"]).is_some()
        {
            return None;
        }
        if let Some(text) = root.at(&["metadata", "annotations", LEADER_ANNOTATION]).and_then(Node::text) {
            let record: Record = serde_json::from_str(text).ok()?;
            let (holder, renewed) =
                (record.holder_identity.unwrap_or_default(), record.renew_time.as_deref().and_then(Time::parse));
            return Some(Self {
                form: Form::Annotation,
                holder: holder.as_str().into(),
                renewed,
                seconds: record.lease_duration_seconds,
            });
        }
        if let Some(spec) = root.get("spec").filter(|spec| is_lease && spec.has_children()) {
            let (holder, renewed) =
                (spec.text_at(&["holderIdentity"]).into(), Time::parse(spec.text_at(&["renewTime"])));
            return Some(Self {
                form: Form::Lease,
                holder,
                renewed,
                seconds: spec.get("leaseDurationSeconds").and_then(Node::number),
            });
        }
        let owner = metadata.owner.filter(|owner| owner.text_at(&["kind"]) == "Pod")?;
        let is_bare = root.children().all(|field| field.key() == "metadata" || !field.has_children())
            && root.items_at(&["metadata", "ownerReferences"]).count() == 1;
        let form = Form::ForLife(owner.get("uid")?.code());
        is_bare.then(|| Self { form, holder: owner.text_at(&["name"]).into(), renewed: None, seconds: None })
    }

    /// The field whose manager uses the lock.
    pub fn steps(&self) -> &'static [Step<'static>] {
        match self.form {
            Form::Lease => &[Step::Field("spec"), Step::Field("renewTime")],
            Form::Annotation => &[Step::Field("metadata"), Step::Field("annotations"), Step::Field(LEADER_ANNOTATION)],
            Form::ForLife(_) => &[Step::Field("metadata"), Step::Field("ownerReferences")],
        }
    }

    pub fn holder_field(&self) -> &'static [Step<'static>] {
        if self.form == Form::Lease { &[Step::Field("spec"), Step::Field("holderIdentity")] } else { self.steps() }
    }
}

pub struct Takeover {
    pub time: Time,
    pub writer: Arc<Writer>,
    pub from: Name,
    pub to: Name,
    /// The holder had let go or was on its way out, as in a rollout.
    pub is_orderly: bool,
}

pub struct Lock {
    pub claim: Claim,
    pub user: Arc<Writer>,
    pub exists: bool,
    /// When we last saw it written, or could not have seen it.
    pub heard: Time,
    pub seen_renewed: bool,
    /// When it was first found without a working holder, and whether that was at first sight.
    pub stuck_since: Option<(Time, bool)>,
    pub seen_working: bool,
    pub takeovers: Ring<Takeover, 16>,
    pub pace: Pace,
    last_holder: Name,
    holder_was_a_pod: bool,
    /// By the latest holder.
    renewals: u8,
}

/// The pod that a claim names.
#[derive(Clone, Debug, PartialEq)]
pub enum Holder {
    Pod {
        object: ObjectRef,
        workload: Arc<str>,
        state: PodState,
        node_is_dead: bool,
        runs_a_job: bool,
    },
    /// It is gone, lives elsewhere, or is not named for its pod.
    NotFound,
}

impl Holder {
    pub fn of(lock: &ObjectRef, claim: &Claim, objects: &Objects, workloads: &Workloads) -> Self {
        let object = ObjectRef::new("pods", &lock.namespace, host(&claim.holder));
        let tracked =
            objects.get(&object).filter(|tracked| !matches!(claim.form, Form::ForLife(uid) if uid != tracked.uid));
        let Some((tracked, pod)) = tracked.and_then(|tracked| Some((tracked, tracked.pod.as_deref()?))) else {
            return Self::NotFound;
        };
        Self::Pod {
            object,
            workload: pod.workload.clone(),
            state: pod.state,
            node_is_dead: workloads.node_of(pod) == Some(NodeState::Dead),
            runs_a_job: tracked.owner.as_ref().is_some_and(|owner| &*owner.resource == "jobs.batch"),
        }
    }
}

/// Of `<hostname>_<uuid>`.
pub fn host(holder: &str) -> &str {
    holder.split('_').next().unwrap_or_default()
}

pub struct Locks(pub Table<ObjectRef, Lock>);

impl Default for Locks {
    fn default() -> Self {
        Self(Table::new(MAX_LOCKS, MEMORY_SECONDS))
    }
}

impl Locks {
    /// Whether the lock has changed hands. `witnessed` is false at first sight and across a gap.
    pub fn note(
        &mut self,
        object: &ObjectRef,
        claim: Claim,
        (time, witnessed): (Time, bool),
        user: Arc<Writer>,
        holder: impl Fn(&Claim) -> Holder,
    ) -> bool {
        let make = || Lock {
            claim: claim.clone(),
            user: user.clone(),
            exists: true,
            heard: time,
            seen_renewed: false,
            stuck_since: None,
            seen_working: false,
            takeovers: Ring::default(),
            pace: Pace::default(),
            renewals: 0,
            last_holder: claim.holder.clone(),
            holder_was_a_pod: holder(&claim) != Holder::NotFound,
        };
        let Some(lock) = self.0.touch(object, time, make) else { return false };
        let changes_hands =
            !claim.holder.is_empty() && !lock.last_holder.is_empty() && claim.holder != lock.last_holder;
        let was_released = lock.claim.holder.is_empty();
        // A lock that is taken for one task and released is a mutex, and has no leader.
        if changes_hands && witnessed && (!was_released || lock.renewals >= LEADER_RENEWALS) {
            let (from, to) = (lock.last_holder.clone(), claim.holder.clone());
            let is_orderly = match holder(&lock.claim) {
                Holder::Pod { state, node_is_dead, .. } => node_is_dead || matches!(state, PodState::Terminating(_)),
                Holder::NotFound => was_released || lock.holder_was_a_pod,
            };
            lock.takeovers.push(Takeover { time, writer: user.clone(), from, to, is_orderly });
            lock.pace.note(time, 1.0);
        }
        if !claim.holder.is_empty() {
            lock.renewals = if claim.holder == lock.claim.holder { lock.renewals.saturating_add(1) } else { 0 };
        }
        if claim != lock.claim || !lock.exists {
            (lock.heard, lock.seen_renewed, lock.stuck_since) = (time, true, None);
        }
        if !claim.holder.is_empty() && claim.holder != lock.last_holder {
            (lock.last_holder, lock.holder_was_a_pod) = (claim.holder.clone(), holder(&claim) != Holder::NotFound);
        }
        if !user.is_unknown() && (lock.user.is_unknown() || (claim != lock.claim && !user.is_person())) {
            lock.user = user;
        }
        (lock.claim, lock.exists) = (claim, true);
        changes_hands
    }

    pub fn remove(&mut self, object: &ObjectRef) {
        if let Some(lock) = self.0.get_mut(object) {
            (lock.exists, lock.stuck_since) = (false, None);
        }
    }

    pub fn expire(&mut self, now: Time) {
        self.0.expire_unless(now, |lock| lock.exists);
    }
}
