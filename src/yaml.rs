//! YAML as people save it, with errors that give the line and the fix but never quote a value.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, Location, MessageFormatter, Spanned, UserMessageFormatter};

use crate::text;

#[derive(Debug, PartialEq, thiserror::Error)]
pub struct ConfigError {
    /// 0 where it is not known.
    line: u64,
    message: String,
}

impl ConfigError {
    pub fn at<T>(value: &Spanned<T>, message: impl Into<String>) -> Self {
        Self { line: value.referenced.line(), message: message.into() }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line > 0 {
            write!(f, "line {}: ", self.line)?;
        }
        f.write_str(&self.message)
    }
}

/// A file that is empty, or all comments, gives the default.
pub fn parse<T: DeserializeOwned + Default>(bytes: &[u8]) -> Result<T, ConfigError> {
    // Text copied from a web page is indented with no-break spaces.
    let text = text::of_file(bytes).replace('\u{a0}', " ");
    serde_saphyr::from_str::<Option<T>>(&text).map(Option::unwrap_or_default).map_err(|error| {
        let line = error.location().as_ref().map_or(0, Location::line);
        let source = text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
        ConfigError { line, message: describe(error.without_snippet(), source) }
    })
}

/// `source` is the line at fault.
fn describe(error: &Error, source: &str) -> String {
    match error {
        Error::AliasError { error, .. } => describe(error.without_snippet(), source),
        Error::SerdeUnknownField { field, expected, .. } => {
            format!("unknown key `{}`{}", field.escape_debug(), suggestion(field, expected))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            format!("unknown value{}", suggestion(variant, expected))
        }
        Error::SerdeMissingField { field, .. } => format!("`{field}` is missing"),
        Error::SerdeInvalidType { expected, .. } | Error::SerdeInvalidValue { expected, .. } => {
            format!("expected {expected}")
        }
        Error::InvalidScalar { ty: "floating point", .. } | Error::NonFiniteFloat { .. } => {
            "expected a number with no unit, such as 30 or 0.5".into()
        }
        Error::InvalidScalar { ty: "u32", .. } => "expected a whole number above zero".into(),
        Error::Unexpected { expected, .. } if expected.contains("sequence") => {
            "expected a list: start each item with `- `, or write [a, b]".into()
        }
        Error::Unexpected { expected, .. } if expected.contains("mapping") => "expected `key: value` pairs".into(),
        Error::Unexpected { expected, .. } if expected.contains("scalar") => "expected a single value".into(),
        Error::NullIntoString { .. } => "a value is missing".into(),
        Error::MultipleDocuments { .. } => "expected one YAML document; remove the second `---`".into(),
        _ if source.trim_start_matches(' ').starts_with('\t') => "YAML is indented with spaces, not tabs".into(),
        _ if source.starts_with("```") => "this is Markdown's code fence, not YAML: remove it".into(),
        _ if has_bare_star(source) => "a pattern that starts with * must stand in quotes: \"*.example.org\"".into(),
        _ => UserMessageFormatter.format_message(error).replace(char::is_control, " "),
    }
}

fn has_bare_star(source: &str) -> bool {
    source.match_indices('*').any(|(at, _)| source[..at].trim_end().chars().last().is_none_or(|c| ":-[,".contains(c)))
}

fn suggestion(given: &str, valid: &[&str]) -> String {
    let likeness = |key: &str| strsim::jaro_winkler(&given.to_lowercase(), &key.to_lowercase());
    let nearest = valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    nearest.map_or_else(String::new, |nearest| format!("; the nearest is `{nearest}` (valid: {})", valid.join(", ")))
}
