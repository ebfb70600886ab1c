//! A finding as Markdown, for the tracker of the controller at fault. An untrusted name must not become markup there.

use crate::{
    model::{Finding, Party, Report},
    outputs::{
        advice::{self, Piece},
        words::{self, printable},
    },
};

pub fn markdown(finding: &Finding, report: &Report) -> String {
    let parties = |parties: &[Party]| words::list(parties.iter().map(|party| code(&party.to_string())));
    let state = match &finding.superseded_by {
        _ if finding.active => finding.severity.to_string(),
        Some(id) => format!("{}, superseded by finding {}", finding.severity, code(id)),
        None => format!("{}, resolved", finding.severity),
    };
    let version = report.run.cluster.kubernetes_version.as_deref().map(code);
    let facts = [
        ("Diagnosis", format!("{}, {state}", code(&words::diagnosis(finding)))),
        ("Such as", words::list(finding.examples.iter().map(|object| code(&words::object_name(object))))),
        ("Fields", words::list(finding.fields.iter().map(|field| code(field)))),
        ("At fault", parties(&finding.culprits)),
        ("Only reacting", parties(&finding.victims)),
        ("Cost", finding.cost.in_words()),
        ("Kubernetes", version.unwrap_or_default()),
        ("Seen", format!("{} to {}", words::moment(finding.first_seen), words::moment(words::last_seen(finding)))),
    ];
    let facts = facts.iter().filter(|(_, fact)| !fact.is_empty()).map(|(label, fact)| format!("- **{label}:** {fact}"));
    let sources = words::list(report.sources.iter().map(ToString::to_string));
    let blocks = [
        format!("## {} on {}", words::title(finding.kind), code(&words::subject(finding))),
        text(&finding.summary),
        facts.collect::<Vec<_>>().join("\n"),
        chain(finding),
        evidence(finding),
        suggested_fix(finding),
        format!(
            "Found by kube-hotloop {} from: {sources}. Letters stand for private values.",
            env!("CARGO_PKG_VERSION")
        ),
    ];
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn chain(finding: &Finding) -> String {
    if finding.chain.len() < 2 {
        return String::new();
    }
    let mut block = "### Cause and effect\n".to_owned();
    for step in &finding.chain {
        let role = if step.is_cause { "Cause" } else { "Reacts" };
        block += &format!("\n1. {role}: {}", code(&format!("{} {}", step.party, words::step(step))));
    }
    block
}

fn suggested_fix(finding: &Finding) -> String {
    let mut pieces = advice::for_the_author(finding);
    if pieces.is_empty() {
        pieces = advice::now(finding);
    }
    let mut block = "### Suggested fix\n\n".to_owned();
    for piece in pieces {
        match piece {
            Piece::Text(words) => block += &text(&words),
            Piece::Command(command) => block += &code(command),
        }
    }
    block
}

fn evidence(finding: &Finding) -> String {
    if finding.evidence.is_empty() {
        return String::new();
    }
    let lines = finding.evidence.iter().map(|write| {
        let place = if write.object == finding.object { String::new() } else { words::object(&write.object) + "  " };
        let time = words::time(write.time, "%F %T%.3f");
        printable(&format!("{time}  {}  {place}{}", write.writer, words::details(write).join("; ")))
    });
    // Each line starts with its time, so none can close the fence.
    format!("### The last writes (UTC)\n\n```text\n{}\n```", lines.collect::<Vec<_>>().join("\n"))
}

fn code(content: &str) -> String {
    let content = printable(content);
    let longest_run = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{pad}{content}{pad}{fence}")
}

fn text(content: &str) -> String {
    let content = printable(content);
    // A summary begins with a name, where a dash or a number would begin a list.
    let first_mark = content.find(|c: char| !c.is_ascii_digit() && c != ' ');
    let mut escaped = String::new();
    for (at, c) in content.char_indices() {
        if "\\`*_[]<>&~$#".contains(c) || (Some(at) == first_mark && "-+.)".contains(c)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser};

    use super::*;
    use crate::outputs::examples;

    #[test]
    fn a_report_stands_on_its_own() {
        let mut fight = examples::fight();
        fight.evidence.truncate(2);
        let expected = "\
## Field fight on `deployments.apps shop/web`

argocd-controller sets 2 and the autoscaler sets 5: 19 round trips in 5 min.

- **Diagnosis:** `field_fight (rivals)`, critical
- **Fields:** `.spec.replicas`
- **At fault:** `argocd-controller`, `kube-controller-manager (hpa)`
- **Only reacting:** `kube-scheduler`
- **Cost:** one request every 8 s, about 1.5 MB an hour into etcd, 36 pods destroyed
- **Kubernetes:** `v1.34.3`
- **Seen:** 2026-03-01 04:00:03 UTC to 2026-03-01 04:04:30 UTC

### Cause and effect

1. Cause: `argocd-controller rewrites .spec.replicas of deployments.apps shop/web`
1. Reacts: `kube-scheduler rewrites pods shop/*`

### The last writes (UTC)

```text
2026-03-01 04:03:20.000  argocd-controller  .spec.replicas: 5 -> 2
2026-03-01 04:03:35.000  kube-controller-manager (hpa)  .spec.replicas: 2 -> 5
```

### Suggested fix

Leave it unset.

Found by kube-hotloop ";
        assert_eq!(&markdown(&fight, &examples::report())[..expected.len()], expected);
    }

    #[test]
    fn a_superseded_finding_is_not_called_resolved() {
        let markdown = markdown(&examples::superseded(), &examples::report());
        assert!(markdown.contains("superseded by finding `5c1e9a07d2b4f681`") && !markdown.contains("resolved"));
    }

    #[test]
    fn no_name_changes_the_structure() {
        let structure = |name: &str| {
            let mut fight = examples::fight();
            (fight.summary, fight.object.name, fight.fields[0]) = (name.into(), name.into(), name.into());
            fight.culprits[0].controller = name.into();
            fight.chain[0].party.controller = name.into();
            fight.advice_parts.for_the_author = name.into();
            fight.evidence[0].writer.controller = name.into();
            let markdown = markdown(&fight, &examples::report());
            let events = Parser::new(&markdown).filter(|event| !matches!(event, Event::Text(_) | Event::Code(_)));
            events.map(Event::into_static).collect::<Vec<_>>()
        };
        for name in ["<img src=x>", "![a](b)", "`", "a``*b*", "\n```\n# a", "# a", "- a", "1. a", "> a", "\\*a*"] {
            assert_eq!(structure(name), structure("a"), "{name}");
        }
    }
}
