//! The frame around every page, and the small pieces that several pages use.

use maud::{DOCTYPE, Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    model::{CoverageState, CoverageVerdict, Finding, Party, Report, Time},
    outputs::{advice::Piece, words},
};

/// All but what a URL leaves unreserved.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Layout {
    /// The relative link from this page to `/`.
    pub root: String,
    demo: bool,
    /// How far the engine has come.
    until: Option<Time>,
    coverage: CoverageVerdict,
}

impl Layout {
    pub fn new(path: &str, report: &Report, demo: bool) -> Self {
        let depth = path.matches('/').count().saturating_sub(1);
        let root = if depth == 0 { "./".into() } else { "../".repeat(depth) };
        Self { root, demo, until: report.until, coverage: report.coverage_verdict() }
    }

    pub fn finding_url(&self, id: &str) -> String {
        format!("{}findings/{id}", self.root)
    }

    pub fn controller_url(&self, name: &str) -> String {
        format!("{}controllers/{}", self.root, encode(name))
    }

    pub fn party_link(&self, who: &Party) -> Markup {
        html! { a .party-link href=(self.controller_url(&who.controller)) { (party(who)) } }
    }

    /// A page that the script keeps up to date.
    pub fn live(&self, title: &str, main: Markup) -> String {
        let freshness = html! {
            div #freshness {
                @if let Some(until) = self.until { span #as-of { "As of " (words::time(until, "%T UTC")) } }
                button #pause .needs-script type="button" { "Pause" }
            }
        };
        self.document(title, freshness, main)
    }

    pub fn not_found(&self, title: &str, why: &str) -> String {
        let main = html! { h1 { (title) } p { (why) } p { a href=(self.root) { "See all findings" } } };
        self.document(title, html! {}, main)
    }

    fn document(&self, title: &str, freshness: Markup, main: Markup) -> String {
        let root = &self.root;
        let (tone, warning) = match self.coverage.state {
            CoverageState::Full => ("calm", None),
            CoverageState::Partial => ("warning", Some("Partly blind")),
            CoverageState::Blind => ("critical", Some("Blind")),
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { @if let Some(warning) = warning { (warning) " · " } (title) " · kube-hotloop" }
                    link rel="icon" href={ (root) "assets/icon.svg" };
                    link rel="stylesheet" href={ (root) "assets/page.css" };
                    script defer src={ (root) "assets/page.js" } {}
                }
                body {
                    a .skip href="#main" { "Skip to the content" }
                    header {
                        a .brand href=(root) { img src={ (root) "assets/icon.svg" } alt=""; "kube-hotloop" }
                        nav aria-label="Site" {
                            a href={ (root) "#findings" } { "Findings" }
                            a href={ (root) "#activities" } { "Activities" }
                            a href={ (root) "#controllers" } { "Controllers" }
                            a href={ (root) "#coverage" } { "Coverage" }
                            a href={ (root) "runbooks/" } { "Runbooks" }
                        }
                        (freshness)
                    }
                    @if self.demo {
                        p .banner { b { "Demo." } " These are recorded incidents, played again. No cluster is being watched." }
                    }
                    div .notices {
                        p #stale .banner.critical role="alert" hidden {}
                        p #gaps .banner.(tone) role="status" hidden[warning.is_none()] {
                            @if let Some(warning) = warning { (warning) ": " (self.coverage.gaps.join("; ")) "." }
                        }
                    }
                    p #held role="status" {}
                    main #main { (main) }
                    footer {
                        span { "kube-hotloop " (env!("CARGO_PKG_VERSION")) }
                        a href={ (root) "metrics" } { "Metrics" }
                        a href={ (root) "api/v1/report" } { "Report as JSON" }
                        span #announcement .unseen role="status" {}
                    }
                }
            }
        };
        page.into_string().replace(|c| c != '\n' && words::is_unprintable(c), "")
    }
}

pub fn badge(finding: &Finding) -> Markup {
    html! { span .badge { (words::state(finding)) } }
}

/// A name as one segment of a URL's path.
pub fn encode(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

pub fn prose(pieces: &[Piece]) -> Markup {
    html! {
        @for piece in pieces {
            @match piece {
                Piece::Text(text) => (text),
                Piece::Command(command) => code { (command) },
            }
        }
    }
}

pub fn party(party: &Party) -> Markup {
    html! { span .party { (party.controller) @if let Some(reconciler) = &party.reconciler { " " small { (reconciler) } } } }
}

/// Copies the text of the element whose id is `source`.
pub fn copy_button(source: &str, what: &str) -> Markup {
    html! { button .needs-script type="button" data-copy=(source) aria-label={ "Copy " (what) } { "Copy" } }
}

/// A keyboard can scroll what is too wide for the window.
pub fn scrolling(label: &str, table: Markup) -> Markup {
    html! { div .card.scrolling role="region" aria-label=(label) tabindex="0" { (table) } }
}
