//! The vocabulary that sources, the engine and outputs share.

mod activity;
pub mod amounts;
mod conflict;
mod counters;
mod coverage_verdict;
mod finding;
pub mod limits;
mod names;
mod observation;
pub mod privacy;
mod profile;
mod refusal;
mod report;
mod run;
mod settings;
pub mod shell;
mod time;

pub use activity::*;
pub use conflict::*;
pub use counters::*;
pub use coverage_verdict::*;
pub use finding::*;
pub use names::*;
pub use observation::*;
pub use profile::*;
pub use refusal::*;
pub use report::*;
pub use run::*;
pub use settings::*;
pub use time::*;

/// An enum whose variants have a public spelling, used alike in JSON, labels and config.
macro_rules! spelled_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $spelling:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $spelling)] $variant,)+
        }

        impl $name {
            #[allow(dead_code)]
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $spelling,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
use spelled_enum;
