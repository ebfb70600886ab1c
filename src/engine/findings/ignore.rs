//! The config file's ignore rules.

use foldhash::HashSet;

use crate::{
    engine::{detectors::Assessment, writers::Identity},
    model::{Controller, Glob, IgnoreRule, Ignored, Kind, Resource, limits::FINDINGS},
};

/// The kind, resource and leading culprit: what would have been one finding.
type Fault = (Kind, Resource, Option<Controller>);

/// Each rule, with the faults that it has hidden.
pub struct IgnoreRules(Vec<(IgnoreRule, HashSet<Fault>)>);

impl IgnoreRules {
    pub fn new(rules: Vec<IgnoreRule>) -> Self {
        Self(rules.into_iter().map(|rule| (rule, HashSet::default())).collect())
    }

    pub fn hides(&mut self, assessment: &Assessment, identity: &Identity) -> bool {
        let Some((_, hidden)) = self.0.iter_mut().find(|(rule, _)| matches(rule, assessment, identity)) else {
            return false;
        };
        if hidden.len() < FINDINGS {
            let culprit = assessment.culprits.iter().map(|culprit| &culprit.controller).min();
            hidden.insert((assessment.kind, assessment.object.resource.clone(), culprit.cloned()));
        }
        true
    }

    pub fn report(&self) -> Vec<Ignored> {
        let used = self.0.iter().filter(|(_, hidden)| !hidden.is_empty());
        used.map(|(rule, hidden)| Ignored { reason: rule.reason.clone(), findings: hidden.len() }).collect()
    }
}

fn matches(rule: &IgnoreRule, assessment: &Assessment, identity: &Identity) -> bool {
    let object = &assessment.object;
    // A rule that was written against one of a program's managers keeps matching once those have one name.
    let mut names = assessment.culprits.iter().flat_map(|culprit| identity.names_of(&culprit.controller));
    rule.kind.is_none_or(|kind| kind == assessment.kind)
        && fits(rule.resource.as_ref(), &object.resource)
        && fits(rule.namespace.as_ref(), &object.namespace)
        && fits(rule.name.as_ref(), &object.name)
        && names.any(|name| fits(rule.controller.as_ref(), name))
        && rule.field.as_ref().is_none_or(|glob| assessment.fields.iter().any(|field| glob.covers(field)))
}

fn fits(glob: Option<&Glob>, text: &str) -> bool {
    glob.is_none_or(|glob| glob.matches(text))
}
