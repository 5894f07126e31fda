//! What can be told of a template without running it: its mistakes, and what it reads.

use minijinja::machinery::{Token, tokenize};

use super::filters::{self, FILTERS};
use super::template::{environment, explain, syntax};

/// A chain such as `a.b.c` or of `elif`s becomes a tree as deep as it is long, which is then walked
/// by recursion.
const TOKENS_IN_A_TAG: usize = 100;
const BRANCHES: usize = 50;
const TAGS: [&str; 6] = ["if", "elif", "else", "endif", "for", "endfor"];

fn tokens(source: &str) -> Vec<Token<'_>> {
    tokenize(source, false, syntax()).map_while(Result::ok).map(|(token, _)| token).collect()
}

/// What it has outside its tags, with a letter in the place of each value.
pub(super) fn written(source: &str) -> String {
    let text = |token| match token {
        Token::TemplateData(text) => text,
        Token::VariableStart => "x",
        _ => "",
    };
    tokens(source).into_iter().map(text).collect()
}

/// Whether it is `{{ value }}` and nothing else.
pub(super) fn is_one_value(source: &str) -> bool {
    matches!(tokens(source.trim()).as_slice(), [Token::VariableStart, inner @ .., Token::VariableEnd]
        if !inner.iter().any(|token| matches!(token, Token::VariableEnd)))
}

/// The paths in a template that has a slice, such as `webhook.body.after[:7]`. [`check`] misses those.
pub(super) fn paths_near_slices(source: &str) -> Vec<String> {
    let tokens = tokens(source);
    if !tokens.iter().any(|token| matches!(token, Token::Colon)) {
        return Vec::new();
    }
    let (mut paths, mut own) = (Vec::<String>::new(), vec!["loop"]);
    let (mut is_path, mut is_declared) = (false, false);
    for pair in tokens.windows(2) {
        match pair {
            [_, Token::Ident(word @ ("for" | "in"))] => {
                (is_path, is_declared) = (false, *word == "for")
            }
            [_, Token::Ident(name)] if is_declared => own.push(name),
            [Token::Dot, Token::Ident(field)] => {
                paths
                    .last_mut()
                    .filter(|_| is_path)
                    .into_iter()
                    .for_each(|path| *path += &format!(".{field}"));
            }
            [before, Token::Ident(name)] => {
                is_path = !matches!(before, Token::Pipe) && !own.contains(name);
                paths.extend(is_path.then(|| name.to_string()));
            }
            [_, Token::Dot] => {}
            _ => is_path = false,
        }
    }
    paths
}

/// Tries each `date` filter with those of its arguments that are written out.
fn check_dates(tokens: &[Token]) -> Result<(), String> {
    let text = |token: &Token| match token {
        Token::Str(text) => Some(text.to_string()),
        Token::String(text) => Some(text.to_string()),
        _ => None,
    };
    for start in 0..tokens.len() {
        let [Token::Pipe, Token::Ident("date"), Token::ParenOpen, rest @ ..] = &tokens[start..]
        else {
            continue;
        };
        let given =
            rest.split(|token| matches!(token, Token::ParenOpen | Token::ParenClose)).next();
        let (mut format, mut zone) = (None, None);
        let arguments = given.unwrap_or_default().split(|token| matches!(token, Token::Comma));
        for argument in arguments.enumerate() {
            match argument {
                (0, [value]) | (_, [Token::Ident("format"), Token::Assign, value]) => {
                    format = text(value)
                }
                (1, [value]) | (_, [Token::Ident("time_zone"), Token::Assign, value]) => {
                    zone = text(value)
                }
                (_, [Token::Ident(name), Token::Assign, ..])
                    if !["format", "time_zone"].contains(name) =>
                {
                    return Err(format!("date takes format and time_zone, and no {name}"));
                }
                _ => {}
            }
        }
        if let Some(zone) = format.as_deref().filter(|format| !format.contains('%')) {
            return Err(format!(
                "date takes a format such as \"%H:%M\" first; for a zone alone, write date(time_zone={zone:?})"
            ));
        }
        filters::format_date("0", format.as_deref(), zone.as_deref())?;
    }
    Ok(())
}

/// Checks a template, and gives the paths of the variables that it reads, such as `steps.a.text`.
pub(super) fn check(source: &str) -> Result<Vec<String>, String> {
    let tokens = tokens(source);
    let mut tags = tokens.split(|token| matches!(token, Token::VariableEnd | Token::BlockEnd));
    if tags.any(|tag| tag.len() > TOKENS_IN_A_TAG) {
        return Err(format!("a tag may hold {TOKENS_IN_A_TAG} names, values and signs"));
    }
    if tokens.iter().filter(|token| matches!(token, Token::Ident("if" | "elif" | "for"))).count()
        > BRANCHES
    {
        return Err(format!("a template may have {BRANCHES} of if, elif and for"));
    }
    let environment = environment();
    let template =
        environment.template_from_str(source).map_err(|error| explain(source, &error))?;
    for pair in tokens.windows(2) {
        match pair {
            [Token::BlockStart, Token::Ident(tag)] if !TAGS.contains(tag) => {
                return Err(format!("a template has only `if` and `for`, and no `{tag}`"));
            }
            [Token::Pipe, Token::Ident(filter)] if !FILTERS.contains(filter) => {
                return Err(format!("there is no filter {filter}, only {}", FILTERS.join(", ")));
            }
            [_, Token::Plus | Token::Mul | Token::Pow | Token::Tilde | Token::Mod] => {
                return Err("a template has no +, *, % or ~; write values side by side".into());
            }
            [
                Token::Ident("in")
                | Token::Comma
                | Token::Colon
                | Token::BracketOpen
                | Token::ParenOpen
                | Token::VariableStart,
                Token::BracketOpen,
            ]
            | [_, Token::BraceOpen | Token::Ident("recursive")] => {
                return Err("a template builds no lists or tables of its own".into());
            }
            _ => {}
        }
    }
    check_dates(&tokens)?;
    let mut paths: Vec<_> = template.undeclared_variables(true).into_iter().collect();
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_cost_without_bound_is_refused() {
        for source in ["{{ 'a' * 99999999 }}", "{% set a = 1 %}", "{{ a ~ a }}", "{{ a | format }}"]
        {
            assert!(check(source).is_err(), "{source}");
        }
        for chain in [".a", " | trim", " or a", "[0]"] {
            let fault = check(&format!("{{{{ a{} }}}}", chain.repeat(10_000))).unwrap_err();
            assert!(fault.contains("a tag may hold"), "{chain}: {fault}");
        }
        let branches = format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(5_000));
        assert!(check(&branches).unwrap_err().contains("may have 50"));
    }

    #[test]
    fn a_date_that_could_never_be_written_is_refused() {
        for (arguments, cause) in [
            ("'%H', 'Mars'", "not a time zone"),
            ("tz='UTC'", "no tz"),
            ("'Europe/Berlin'", "for a zone alone"),
        ] {
            let fault = check(&format!("{{{{ now | date({arguments}) }}}}")).unwrap_err();
            assert!(fault.contains(cause), "{fault}");
        }
    }
}
