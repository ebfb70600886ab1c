//! `/runbooks/NAME`: the pages of `docs/runbooks`, to which alerts link.

use maud::{PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, html::push_html};

use super::layout::Layout;
use crate::model::Kind;

/// Each alert's name with its Markdown, from `build.rs`.
const RUNBOOKS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runbooks.rs"));

/// The name of a kind's alert.
pub fn name(kind: Kind) -> String {
    let words = kind.as_str().split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
    format!("Controller{}", words.collect::<String>())
}

pub fn index(layout: &Layout) -> String {
    let main = html! {
        article {
            h1 { "Runbooks" }
            p { "One for each alert: what it means, how to confirm it, and what to do." }
            ul { @for (name, _) in RUNBOOKS { li { a href={ (layout.root) "runbooks/" (name) } { (name) } } } }
        }
    };
    layout.live("Runbooks", main)
}

pub fn page(layout: &Layout, name: &str) -> Option<String> {
    let wanted = name.strip_suffix(".md").unwrap_or(name);
    let (name, markdown) = RUNBOOKS.iter().find(|(name, _)| *name == wanted)?;
    // A placeholder such as <pod> is meant to be read.
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        event => event,
    });
    let mut body = String::new();
    push_html(&mut body, events);
    Some(layout.live(name, html! { article { (PreEscaped(body)) } }))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::Tag;

    use super::*;

    fn served(name: &str) -> Option<String> {
        page(&Layout::new("/runbooks/", &crate::model::Report::default(), false), name)
    }

    #[test]
    fn every_kind_has_a_runbook_under_both_spellings() {
        for kind in Kind::ALL {
            let name = name(*kind);
            assert!(served(&name).unwrap().contains(&format!("<h1>{name}</h1>")));
            assert_eq!(served(&format!("{name}.md")), served(&name));
        }
    }

    #[test]
    fn every_link_in_a_runbook_works_where_it_is_served() {
        for (name, markdown) in RUNBOOKS {
            for event in Parser::new(markdown) {
                if let Event::Start(Tag::Link { dest_url, .. }) = event {
                    assert!(dest_url.starts_with("https://") || served(&dest_url).is_some(), "{name}: {dest_url}");
                }
            }
        }
    }
}
