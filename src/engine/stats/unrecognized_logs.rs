//! Logs that are read, but that no profile knows. They measure nothing, and the report says so.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::{HashMap, HashSet};

use super::NAMED_IN_A_HINT;
use crate::{
    engine::writers::Identity,
    model::{Controller, LogOrigin, amounts},
};

/// Further logs are no less unmeasured, and only go unnamed.
const MAX_LOGS: usize = 2_000;

/// How many lines at error level each has had.
#[derive(Default)]
pub struct UnrecognizedLogs(HashMap<LogOrigin, u64>);

impl UnrecognizedLogs {
    pub fn note(&mut self, origin: LogOrigin, error_lines: u64) {
        if self.0.len() < MAX_LOGS || self.0.contains_key(&origin) {
            *self.0.entry(origin).or_default() += error_lines;
        }
    }

    pub fn forget(&mut self, origin: &LogOrigin) {
        self.0.remove(origin);
    }

    /// A sidecar's log is no gap, so a controller that some other log has `measured` is left out.
    pub fn hint(&self, identity: &Identity, measured: &HashSet<Controller>) -> Option<String> {
        let mut by_controller: BTreeMap<Controller, u64> = BTreeMap::new();
        for (origin, error_lines) in &self.0 {
            let controller = identity.of_log(origin);
            if !measured.contains(&controller) {
                *by_controller.entry(controller).or_default() += error_lines;
            }
        }
        if by_controller.is_empty() {
            return None;
        }
        let mut controllers = Vec::from_iter(by_controller);
        controllers.sort_by_key(|(_, error_lines)| Reverse(*error_lines));
        let mut names = Vec::new();
        for (controller, error_lines) in controllers {
            names.push(format!("{controller} ({})", amounts::count(error_lines as usize, "error line")));
        }
        Some(format!(
            "No profile knows the log of {}, so those lines went unread and reconcile errors are not measured there. \
             Give the program's words for a failure under `profiles` in the config file (docs/profiles.md).",
            amounts::some(&names, NAMED_IN_A_HINT)
        ))
    }
}
