//! Finds the few rules that an entry might concern, at a cost that does not grow with the rest.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use super::Compiled;

/// An index of rules, which it names by their place in the list that it was made from.
#[derive(Default)]
pub struct RuleIndex {
    kinds: HashMap<String, RulesOfKind>,
}

#[derive(Default)]
struct RulesOfKind {
    /// Rules whose condition says nothing of what the entry must hold.
    always: Vec<usize>,
    /// Rules that wait for this kind as a later part of a pattern.
    sequels: Vec<usize>,
    clues: Vec<String>,
    owners: Vec<Vec<usize>>,
    finder: Option<AhoCorasick>,
}

impl RuleIndex {
    pub fn new<'r>(rules: impl Iterator<Item = &'r Compiled>) -> Self {
        let mut kinds: HashMap<String, RulesOfKind> = HashMap::new();
        let mut clued: HashMap<(&str, String), Vec<usize>> = HashMap::new();
        for (index, rule) in rules.enumerate() {
            let Some((first, sequels)) = rule.matchers.split_first() else { continue };
            for later in sequels {
                kinds.entry(later.kind.clone()).or_default().sequels.push(index);
            }
            match first.condition.as_ref().and_then(|condition| condition.clues.as_ref()) {
                None => kinds.entry(first.kind.clone()).or_default().always.push(index),
                Some(clues) => clues.iter().for_each(|clue| {
                    clued.entry((&first.kind, clue.to_ascii_lowercase())).or_default().push(index);
                }),
            }
        }
        for ((kind, clue), owners) in clued {
            let of_kind = kinds.entry(kind.into()).or_default();
            of_kind.clues.push(clue);
            of_kind.owners.push(owners);
        }
        for of_kind in kinds.values_mut().filter(|of_kind| !of_kind.clues.is_empty()) {
            of_kind.finder =
                AhoCorasick::builder().ascii_case_insensitive(true).build(&of_kind.clues).ok();
        }
        Self { kinds }
    }

    /// The rules whose `when` could be true of an entry, given as its stored JSON.
    pub fn candidates(&self, kind: &str, json: &str) -> Vec<usize> {
        let Some(of_kind) = self.kinds.get(kind) else { return Vec::new() };
        let mut rules = of_kind.always.clone();
        match &of_kind.finder {
            Some(finder) => {
                let found =
                    finder.find_overlapping_iter(json).map(|found| found.pattern().as_usize());
                let found: std::collections::BTreeSet<_> = found.collect();
                rules.extend(found.into_iter().flat_map(|clue| &of_kind.owners[clue]));
            }
            None => rules.extend(of_kind.owners.iter().flatten()),
        }
        rules.sort_unstable();
        rules.dedup();
        rules
    }

    /// The rules for which an entry of this kind could continue or end a pattern.
    pub fn awaiting(&self, kind: &str) -> &[usize] {
        self.kinds.get(kind).map_or(&[], |of_kind| &of_kind.sequels)
    }
}
