//! The API server's 409, as it reads in an audit entry, a log line, an Event or a condition.

use serde::{Deserialize, Serialize};

use super::{FieldPath, Name, Resource, privacy, spelled_enum};

spelled_enum!(ConflictReason {
    /// The writer sent an old resourceVersion.
    Stale = "stale",
    /// A server-side Apply met a field that another manager owns.
    Apply = "apply",
    /// A uid or resourceVersion precondition did not hold.
    Precondition = "precondition",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    pub reason: ConflictReason,
    /// The refused object, where the text names it. It may be a child of the one being reconciled.
    pub target: Option<(Resource, Name)>,
    /// For an Apply: each contested field with the manager that owns it.
    pub contested: Vec<(FieldPath, Name)>,
}

impl Conflict {
    /// Finds a 409 anywhere in `text`, however often its quotes were escaped.
    pub fn find(text: &str) -> Option<Self> {
        let refusal = text.split_once("Operation cannot be fulfilled on ").map(|(_, rest)| rest);
        let reason = if text.contains("the object has been modified") {
            ConflictReason::Stale
        } else if text.split_once("Apply failed with ").is_some_and(|(_, rest)| rest.contains(" conflict")) {
            ConflictReason::Apply
        } else if refusal
            .is_some_and(|rest| rest.contains("Precondition failed") || rest.contains("in the precondition"))
            || text.contains("Precondition failed: UID in precondition")
        {
            ConflictReason::Precondition
        } else {
            return None;
        };
        Some(Self { reason, target: refusal.and_then(refused_object), contested: Vec::new() })
    }

    /// Our spelling of a path that an Apply's refusal gives: `.spec.containers[name="app"].image`.
    pub fn contested_path(field: &str) -> FieldPath {
        let mut parts = field.split('[');
        let mut path = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (keys, rest) = part.rsplit_once(']').unwrap_or((part, ""));
            // A member of a set is a value.
            let is_private = ["=", "uid=", "ip="].iter().any(|key| keys.starts_with(key))
                || !keys.split(['=', ',', '"']).all(privacy::is_plain_name);
            path += &format!("[{}]{rest}", if is_private { "*".into() } else { keys.replace('"', "") });
        }
        for map in [".metadata.annotations", ".metadata.labels", ".data"] {
            if let Some((before, key)) = path.split_once(&format!("{map}.")).filter(|(_, key)| key.contains(['.', '/']))
            {
                return format!("{before}{map}[\"{key}\"]").as_str().into();
            }
        }
        path.as_str().into()
    }
}

/// Reads `<plural>[.<group>] "<name>"`. A precondition failure has the kind in place of the plural.
fn refused_object(text: &str) -> Option<(Resource, Name)> {
    let (resource, rest) = text.split_once(' ')?;
    let name = rest.trim_start_matches('\\').strip_prefix('"')?.split(['\\', '"']).next()?;
    if resource.is_empty() || !resource.bytes().all(|b| b.is_ascii_alphanumeric() || b"-.".contains(&b)) {
        return None;
    }
    let resource = if resource.starts_with(|c: char| c.is_ascii_uppercase()) {
        let (kind, group) = resource.split_once('.').unwrap_or((resource, ""));
        Resource::guess(kind, group)
    } else {
        resource.into()
    };
    Some((resource, name.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_write_names_its_object_through_escaped_quotes() {
        let text =
            r#"x: Operation cannot be fulfilled on deployments.apps \\\"web\\\": the object has been modified; please"#;
        let found = Conflict::find(text).unwrap();
        assert_eq!(found.reason, ConflictReason::Stale);
        assert_eq!(found.target, Some(("deployments.apps".into(), "web".into())));
    }

    #[test]
    fn a_precondition_names_a_kind() {
        let text = r#"Operation cannot be fulfilled on Pod "a": the UID in the precondition (1) does not match"#;
        let found = Conflict::find(text).unwrap();
        assert_eq!((found.reason, found.target), (ConflictReason::Precondition, Some(("pods".into(), "a".into()))));
    }

    #[test]
    fn a_contested_path_reads_like_any_other() {
        for (theirs, ours) in [
            (r#".spec.containers[name="app"].image"#, ".spec.containers[name=app].image"),
            (r#".metadata.ownerReferences[uid="1"].name"#, ".metadata.ownerReferences[*].name"),
            (r#".spec.backends[name="10.9.8.6:5432"].weight"#, ".spec.backends[*].weight"),
            (r#".spec.hosts[="private"]"#, ".spec.hosts[*]"),
            (".metadata.annotations.example.org/a", r#".metadata.annotations["example.org/a"]"#),
        ] {
            assert_eq!(&*Conflict::contested_path(theirs), ours);
        }
    }

    #[test]
    fn other_systems_preconditions_are_not_conflicts() {
        assert_eq!(Conflict::find("s3: 412 Precondition failed"), None);
        assert_eq!(Conflict::find("Apply failed with exit code 1"), None);
    }
}
