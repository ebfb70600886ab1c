//! One version of one object: its fingerprint, and the typed facts that the engine reads while it is at hand.

pub mod conditions;
pub mod edit;
pub mod facts;
pub mod fingerprint;
pub mod mentions;
pub mod period;
pub mod private;
pub mod text;
pub mod total;
