//! The names of git's branches and tags.

use byline_types::Invalid;
use byline_types::invalid::Quoted;

const LONGEST: usize = 250;

/// A name as git takes it, which nothing reads as an option or as an expression.
pub fn name(field: &str, typed: &str) -> Result<String, Invalid> {
    let name = typed.trim();
    let name = name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/tags/")).unwrap_or(name);
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    let fits = name.len() <= LONGEST
        && name.split('/').all(is_part)
        && !name.contains(|c: char| c.is_control() || r" ~^:?*[\".contains(c))
        && !["..", "@{"].iter().any(|pair| name.contains(pair))
        && !name.starts_with('-')
        && !name.ends_with('.');
    let wrong =
        || format!("{field} must be a branch or a tag, and {} cannot be one", Quoted(typed));
    fits.then(|| name.into()).ok_or_else(|| Invalid::input(wrong()))
}

/// A branch's name, or the beginning of some and then `*`.
pub fn pattern(field: &str, typed: &str) -> Result<String, Invalid> {
    match typed.trim().strip_suffix('*') {
        Some(start) => {
            name(field, &format!("{start}x")).map(|name| format!("{}*", &name[..name.len() - 1]))
        }
        None => name(field, typed),
    }
}

pub fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_that_git_takes_and_a_pattern_covers_its_beginning() {
        assert_eq!(name("ref", " refs/heads/fix/ünï-1.2 ").unwrap(), "fix/ünï-1.2");
        for typed in
            ["", "-x", "a b", "a..b", "a/", "/a", "a/.b", "a.lock", "a:b", "a~1", "a@{1}", "a*"]
        {
            assert!(name("ref", typed).is_err(), "{typed}");
        }
        let covers = |typed| {
            ["fix/a", "fix", "main"].map(|name| matches(&pattern("", typed).unwrap(), name))
        };
        assert_eq!(
            ["fix/*", "fix", "*"].map(covers),
            [[true, false, false], [false, true, false], [true; 3]]
        );
        assert!(pattern("", "*/a").is_err());
    }
}
