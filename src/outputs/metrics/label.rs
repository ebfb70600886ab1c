//! Label values that stay text. Alerts print them into chat, where `<!channel>` pages everybody and Markdown makes links.

use std::fmt::Write;

use crate::outputs::words::is_unprintable;

/// Percent-encodes what a terminal or a chat would act on. Different names stay different, so no two series collide.
/// The name of an ordinary object, controller or field is unchanged.
pub fn escape(value: &str) -> String {
    let mut escaped = String::with_capacity(value.len());
    for (at, character) in value.char_indices() {
        let (before, rest) = value.split_at(at);
        if is_markup(before, character, &rest[character.len_utf8()..]) {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                // Writing to a String cannot fail.
                let _ = write!(escaped, "%{byte:02X}");
            }
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn is_markup(before: &str, character: char, after: &str) -> bool {
    match character {
        '%' | '<' | '>' | '`' | '~' | '\u{2028}' | '\u{2029}' => true,
        // Emphasis, a mention or a heading. Within a word, as in an e-mail address, they are plain.
        '_' | '@' | '#' => !before.ends_with(char::is_alphanumeric) && !before.ends_with('_'),
        // A field path has `[*]` for any item of a list.
        '*' => !after.is_empty() && !after.starts_with(']'),
        '(' => before.ends_with(']'),
        ':' => after.starts_with("//"),
        _ => is_unprintable(character),
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    #[test]
    fn ordinary_names_are_unchanged() {
        let names = [
            "system:serviceaccount:shop:web",
            "jane_doe@example.org",
            "Go-http-client (linux/amd64)",
            ".status.conditions[type=Ready].message",
            r#".metadata.annotations["example.org/last_sync"]"#,
            ".status.podIPs[*].ip",
            "制御器",
        ];
        assert_eq!(names.map(escape), names);
    }

    #[test]
    fn mentions_and_control_characters_are_encoded() {
        assert_eq!(escape("<!channel> @here"), "%3C!channel%3E %40here");
        assert_eq!(escape("a\u{1b}[2J\r\n\u{202e}"), "a%1B[2J%0D%0A%E2%80%AE");
        assert_eq!(escape("https://example.org"), "https%3A//example.org");
        assert_ne!(escape("%0A"), escape("\n"));
    }

    #[test]
    fn no_name_becomes_markdown() {
        for name in ["**a**", "_a_", "__a__", "~~a~~", "`a`", "[a](b)", "![a](b)", "<b>", "# a", "> a", "a\n\nb"] {
            let text = format!("{} is in a hot loop", escape(name));
            let events = Parser::new_ext(&text, Options::ENABLE_STRIKETHROUGH);
            let markup: Vec<_> = events.filter(|event| !matches!(event, Event::Text(_))).collect();
            assert_eq!(markup.len(), 2, "more than the start and end of a paragraph in {text}: {markup:?}");
        }
    }
}
