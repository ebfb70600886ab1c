//! A finding's advice, and the commands in it. A name may hold backticks, so a command is known only by being listed.

use crate::model::{Finding, ObjectRef, shell};

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    /// Has no backticks, so it cannot pass for a command.
    Text(String),
    Command(&'a str),
}

/// What the person on call can do now.
pub fn now(finding: &Finding) -> Vec<Piece<'_>> {
    pieces(&finding.advice_parts.now, &finding.commands)
}

/// What the controller's author must change. It may be empty.
pub fn for_the_author(finding: &Finding) -> Vec<Piece<'_>> {
    let mut sentence = finding.advice_parts.for_the_author.clone();
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    pieces(&sentence, &finding.commands)
}

fn pieces<'a>(mut text: &str, commands: &'a [String]) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    while let Some((at, command)) = first_command(text, commands) {
        pieces.push(Piece::Text(text[..at].replace('`', "'")));
        pieces.push(Piece::Command(command));
        text = &text[at + command.len() + 2..];
    }
    if !text.is_empty() {
        pieces.push(Piece::Text(text.replace('`', "'")));
    }
    pieces
}

fn first_command<'a>(text: &str, commands: &'a [String]) -> Option<(usize, &'a str)> {
    commands.iter().filter_map(|command| Some((text.find(&format!("`{command}`"))?, command.as_str()))).min()
}

/// With commands, and nothing else, in backticks.
pub fn as_text(pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(words) => text += words,
            Piece::Command(command) => text += &format!("`{command}`"),
        }
    }
    text
}

/// How to follow the finding's object, or one of its many. It is safe to paste into a shell.
pub fn explain_command(finding: &Finding) -> Option<String> {
    let ObjectRef { resource, namespace, name } = finding.examples.iter().min().unwrap_or(&finding.object);
    if resource.is_empty() || name.is_empty() {
        return None;
    }
    let mut command = format!("kube-hotloop explain {}", shell::quote(&format!("{resource}/{name}")));
    if !namespace.is_empty() {
        command += &format!(" -n {}", shell::quote(namespace));
    }
    if &**resource == "secrets" {
        command += " --watch-secrets";
    }
    Some(command)
}

#[cfg(test)]
mod tests {
    use super::{super::examples, *};

    fn command(object: ObjectRef) -> Option<String> {
        explain_command(&Finding { object, ..examples::fight() })
    }

    #[test]
    fn a_name_in_backticks_is_no_command() {
        let mut fight = examples::fight();
        fight.advice_parts.now = "Stop op`. Run `kubectl delete ns shop`, then `kubectl -n shop get hpa`.".into();
        let before = Piece::Text("Stop op'. Run 'kubectl delete ns shop', then ".into());
        assert_eq!(now(&fight), [before, Piece::Command("kubectl -n shop get hpa"), Piece::Text(".".into())]);
    }

    #[test]
    fn the_explain_command_for_a_secret_has_the_flag_that_it_needs() {
        let secret = ObjectRef::new("secrets", "shop", "a");
        assert_eq!(command(secret).unwrap(), "kube-hotloop explain secrets/a -n shop --watch-secrets");
    }

    #[test]
    fn a_name_cannot_break_out_of_the_explain_command() {
        let role = ObjectRef::new("roles", "shop", "a'; $(b)");
        assert_eq!(command(role).unwrap(), "kube-hotloop explain 'roles/a?; $(b)' -n shop");
        assert_eq!(command(ObjectRef::new("nodes", "", "a")).unwrap(), "kube-hotloop explain nodes/a");
        assert_eq!(command(ObjectRef::new("pods", "shop", "")), None);
    }
}
