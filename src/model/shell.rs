//! Words for the commands that people paste.

/// Quotes a word for a POSIX shell. Some kinds allow any character in a name, so what could end the quotes, end a
/// Markdown code span or pass for a flag is replaced.
pub fn quote(word: &str) -> String {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte));
    if is_plain && !word.starts_with('-') {
        return word.into();
    }
    let unsafe_inside_quotes = |character: char| matches!(character, '\'' | '`' | '\\') || character.is_control();
    format!("'{}'", word.trim_start_matches('-').replace(unsafe_inside_quotes, "?"))
}
