//! Imports point down the layers, and form no cycle within one.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LAYERS: [&str; 7] =
    ["kernel", "people", "conversation", "documents", "agents", "automation", "oversight"];
/// A method of one of these needs no import, so one that a higher layer added would be a way up.
const KERNEL_TYPES: [&str; 5] = ["Caller", "Reading", "Writing", "Workspaces", "Shared"];

type Module = Vec<String>;
type Sources = BTreeMap<Module, Vec<TokenTree>>;

fn tokens(text: &str) -> Vec<TokenTree> {
    text.parse::<TokenStream>().unwrap().into_iter().collect()
}

fn read_folder(folder: &Path, parent: &[String], sources: &mut Sources) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        module.extend((name != "mod").then(|| name.to_owned()));
        if path.is_dir() {
            read_folder(&path, &module, sources);
        } else if name != "lib" {
            sources.insert(module, tokens(&std::fs::read_to_string(&path).unwrap()));
        }
    }
}

/// Every path in some code, with the braces of a `use` multiplied out.
fn paths(prefix: &[String], tokens: &[TokenTree], found: &mut Vec<Vec<String>>) {
    let (mut path, mut colons) = (prefix.to_vec(), 0);
    for token in tokens {
        match token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if colons == 2 => path.push(name.to_string()),
            TokenTree::Group(group) if colons == 2 && group.delimiter() == Delimiter::Brace => {
                paths(&path, &Vec::from_iter(group.stream()), found);
                path.clear();
            }
            _ => {
                if path.len() > prefix.len().max(1) {
                    found.push(path);
                }
                path = prefix.to_vec();
                match token {
                    TokenTree::Ident(name) => path.push(name.to_string()),
                    TokenTree::Group(group) => paths(&[], &Vec::from_iter(group.stream()), found),
                    _ => {}
                }
            }
        }
        colons = 0;
    }
    if path.len() > prefix.len().max(1) {
        found.push(path);
    }
}

/// The modules that one names. The crate's root is the empty one.
fn imports(sources: &Sources, module: &Module) -> BTreeSet<Module> {
    let mut found = Vec::new();
    paths(&[], &sources[module], &mut found);
    let mut imports = BTreeSet::new();
    for path in found {
        let mut target = module.clone();
        for part in path {
            match part.as_str() {
                "crate" => target.clear(),
                "super" => drop(target.pop()),
                "self" => {}
                _ if sources.contains_key(&[&target[..], std::slice::from_ref(&part)].concat()) => {
                    target.push(part)
                }
                _ => break,
            }
        }
        imports.insert(target);
    }
    imports.remove(module);
    imports
}

fn extends_the_kernel(tokens: &[TokenTree]) -> bool {
    let is_body = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    tokens.split(is_body).any(|head| {
        let words: Vec<_> = head.iter().map(ToString::to_string).collect();
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        has("impl") && !has("fn") && KERNEL_TYPES.into_iter().any(has)
    })
}

fn faults(sources: &Sources) -> Vec<String> {
    let layer = |module: &Module| {
        LAYERS.iter().position(|one| module.first().is_some_and(|top| top == one))
    };
    let graph: BTreeMap<_, _> = sources.keys().map(|one| (one, imports(sources, one))).collect();
    let mut faults = Vec::new();
    for (module, direct) in &graph {
        let name = module.join("::");
        let Some(own) = layer(module) else {
            faults.push(format!("{name} is in no layer"));
            continue;
        };
        for import in direct.iter().filter(|import| layer(import).is_none_or(|other| other > own)) {
            faults.push(format!("{name} imports crate::{}, which is above it", import.join("::")));
        }
        if own > 0 && extends_the_kernel(&sources[*module]) {
            faults.push(format!("{name} adds methods to a type of the kernel"));
        }
        let (mut reached, mut ahead) = (BTreeSet::new(), Vec::from_iter(direct));
        while let Some(next) = ahead.pop() {
            if reached.insert(next) {
                ahead.extend(graph.get(next).into_iter().flatten());
            }
        }
        if reached.contains(module) {
            faults.push(format!("{name} is in an import cycle"));
        }
    }
    faults
}

#[test]
fn imports_point_down_and_form_no_cycle() {
    let mut sources = Sources::new();
    read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut sources);
    assert!(LAYERS.iter().all(|layer| sources.contains_key(&vec![layer.to_string()])));
    assert_eq!(faults(&sources), [""; 0]);
}

#[test]
fn each_way_of_reaching_up_or_round_is_found() {
    let upward = "people::keys imports crate::agents::runs, which is above it";
    for (code, expected) in [
        ("use crate::agents::runs;", Some(upward)),
        ("use crate::{agents::{runs::stop}, kernel::Error};", Some(upward)),
        ("fn f() { json!(super::super::agents::runs::stop()) }", Some(upward)),
        ("use crate::Error;", Some("people::keys imports crate::, which is above it")),
        ("use super::sso;", Some("people::keys is in an import cycle")),
        ("impl Reading<'_, '_> {}", Some("people::keys adds methods to a type of the kernel")),
        ("use crate::kernel::Error; pub(crate) fn f(_: impl Fn(&Reading)) {}", None),
    ] {
        let files = [
            ("kernel", ""),
            ("people", ""),
            ("people::keys", code),
            ("people::sso", "use crate::people::keys;"),
            ("agents", ""),
            ("agents::runs", ""),
        ];
        let source =
            |(name, code): (&str, _)| (name.split("::").map(Into::into).collect(), tokens(code));
        assert_eq!(
            faults(&files.map(source).into()).first().map(String::as_str),
            expected,
            "{code}"
        );
    }
}
