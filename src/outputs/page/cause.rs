//! A finding's cause and reach: the chain from the root to the victims, and the objects that it covers.

use maud::{Markup, html};

use super::layout::Layout;
use crate::{
    model::{Finding, limits},
    outputs::words,
};

pub fn chain(layout: &Layout, finding: &Finding) -> Markup {
    html! {
        @if !finding.chain.is_empty() {
            section #chain {
                h2 { "Cause and effect" }
                ol .card.chain { @for step in &finding.chain {
                    li class=(if step.is_cause { "critical" } else { "resolved" }) {
                        span .badge { @if step.is_cause { "cause" } @else { "reacts" } } " "
                        p { (layout.party_link(&step.party)) " " (words::step(step)) }
                    }
                } }
            }
        }
    }
}

pub fn objects(finding: &Finding) -> Markup {
    let listed = if finding.members.is_empty() { &finding.examples } else { &finding.members };
    let namespaces: Vec<_> = finding.namespaces.iter().filter(|namespace| !namespace.is_empty()).collect();
    html! {
        @if finding.objects > 1 && !listed.is_empty() {
            section #objects {
                h2 { "Objects" }
                @if !namespaces.is_empty() {
                    details #namespaces open {
                        summary {
                            @if finding.namespaces.len() >= limits::FINDING_NAMESPACES { "The first " }
                            (words::count(namespaces.len(), "namespace"))
                        }
                        ul .names { @for namespace in namespaces { li { code { (namespace) } } } }
                    }
                }
                details #members {
                    summary {
                        @if listed.len() < finding.objects { (listed.len()) " of " }
                        (words::count(finding.objects, "object"))
                    }
                    ul .names { @for object in listed { li { code { (words::object_name(object)) } } } }
                }
            }
        }
    }
}
