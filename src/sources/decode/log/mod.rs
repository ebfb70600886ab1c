//! A controller's log into its failed reconciles, its 409s and its refused lists.
//!
//! The `decoder` joins lines into records by their `header`, and reads each as an `entry`. The profiles' `markers` say
//! which tell of a failure, `subject` finds whose, and `echo` drops what was said twice.

mod decoder;
mod echo;
mod entry;
mod header;
mod markers;
mod mention;
mod pattern;
mod subject;
#[cfg(test)]
mod tests;

pub use decoder::{Decoder, RECORD_BYTES, recognize};
pub use echo::Echoes;
pub use header::Calendar;
pub use markers::Markers;
pub use mention::Mention;
pub use pattern::compile;
