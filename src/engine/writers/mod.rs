//! Who made a write, what to call it, and what is known about it.

pub mod attribution;
pub mod audit_join;
pub mod built_in;
mod identity;
pub mod managers;
mod profiles;

pub use identity::{Identity, Writer, service_account};
pub use profiles::{Expectation, Profiles};
