//! The words that a model may add to a named command: `select` for the tests, and `args` for the others.

use crate::settings::commands::{NamedCommand, TEST};
use crate::types::failure::{Failure, Result};
use crate::types::reply::clipped;

const WORDS: usize = 500;
const WORD_BYTES: usize = 1024;

pub fn check_words(name: &str, command: &NamedCommand, words: &[String]) -> Result<()> {
    let argument = if name == TEST { "select" } else { "args" };
    if words.len() > WORDS {
        return Err(Failure::arguments(format!("`{argument}` may hold {WORDS} strings. Name files, or send fewer.")));
    }
    for word in words.iter().filter(|word| !command.flags.contains(word)) {
        let fault = match word.trim_start().chars().next() {
            _ if name != TEST && !command.args => "is not allowed".to_owned(),
            None => "is blank".to_owned(),
            Some('-') => "starts with `-`, so it would be an option".to_owned(),
            Some('@') => "starts with `@`, so it would name a file of options".to_owned(),
            _ if word.contains('\0') => "holds a NUL character".to_owned(),
            _ if word.len() > WORD_BYTES => format!("is longer than {WORD_BYTES} bytes"),
            _ => continue,
        };
        let advice = advice(name, command);
        return Err(Failure::arguments(format!("{:?} in `{argument}` {fault}. {advice}.", clipped(word, 100))));
    }
    Ok(())
}

fn advice(name: &str, command: &NamedCommand) -> String {
    let flags = clipped(&command.flags.join(" "), 300);
    match (name, command.args, flags.is_empty()) {
        (TEST, _, true) => "Give only the names of tests or test files, or leave `select` out to run them all".into(),
        (TEST, _, false) => format!("Give only the names of tests or test files, and these options: {flags}"),
        (_, true, true) => format!("`{name}` takes plain words such as paths, and no options"),
        (_, true, false) => format!("`{name}` takes plain words such as paths, and these options: {flags}"),
        (_, false, true) => format!("`{name}` takes no words, so leave `args` out"),
        (_, false, false) => format!("`{name}` takes only these: {flags}"),
    }
}
