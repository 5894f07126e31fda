//! Where links lead: to an address, or to a document, as in a folder of Markdown files or a wiki.

use percent_encoding::percent_decode_str;

use crate::name;

/// Whether a link can be followed as it stands.
pub(super) fn is_address(url: &str) -> bool {
    let starts =
        |start: &str| url.get(..start.len()).is_some_and(|s| s.eq_ignore_ascii_case(start));
    ["http://", "https://", "mailto:"].into_iter().any(starts)
        || url.strip_prefix('/').is_some_and(|path| path.starts_with(char::is_alphanumeric))
}

/// A name as links are matched against it.
pub fn document_name(name: &str) -> String {
    let name = name::fold(name);
    name.strip_suffix(".md").or(name.strip_suffix(".markdown")).unwrap_or(&name).into()
}

/// `ops/Paging.md#rota`, `../On%20call.md`, or the `Paging` of `[[Paging]]`.
pub struct DocumentLink {
    path: String,
    fragment: String,
}

impl DocumentLink {
    pub fn parse(link: &str) -> Option<Self> {
        let (path, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
        let path = document_name(&percent_decode_str(path).decode_utf8().ok()?);
        Some(Self { path, fragment: fragment.into() })
    }

    pub fn last_part(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// With its `#`, or empty.
    pub fn fragment(&self) -> &str {
        &self.fragment
    }

    /// How well a name fits, the best being lowest: beside the document that links, from the top,
    /// or else in any folder.
    pub fn distance_to(&self, folder: &str, name: &str) -> Option<usize> {
        let (near, from_top) = (self.joined_to(folder), self.joined_to(""));
        let is_below = name.strip_suffix(&from_top).is_some_and(|rest| rest.ends_with('/'));
        [name == near, name == from_top, is_below].iter().position(|fits| *fits)
    }

    fn joined_to(&self, folder: &str) -> String {
        let mut parts = Vec::new();
        for part in folder.split('/').chain(self.path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                part => parts.push(part),
            }
        }
        parts.join("/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_leads_to_the_nearest_document_of_its_name() {
        let names =
            ["a/Paging", "ops/Paging", "Paging", "ops/On call", "a/b/Deep"].map(document_name);
        let cases = [
            ("", "ops/Paging.md", Some("ops/paging")),
            ("ops", "Paging", Some("ops/paging")),
            ("ops", "../Paging.md", Some("paging")),
            ("ops", "./On%20call.md#rota", Some("ops/on call")),
            ("ops", "deep", Some("a/b/deep")),
            ("ops", "c/Deep.md", None),
            ("", "eep", None),
        ];
        for (folder, link, expected) in cases {
            let link = DocumentLink::parse(link).unwrap();
            let ranked =
                names.iter().filter_map(|name| Some((link.distance_to(folder, name)?, &**name)));
            assert_eq!(ranked.min().map(|(_, name)| name), expected);
        }
    }
}
