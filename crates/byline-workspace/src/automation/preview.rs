//! Previews a rule: what it would have done, had it been installed.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use byline_access::ReadAction;
use byline_core::rule::{self, Compiled, RuleIndex, Scope};
use byline_store::tables::{Firing, RuleRow};
use byline_store::{Scan, StoredEntry};
use byline_types::api::{Foreseen, PreviewRequest, RulePreview, TriggerKind};
use byline_types::entry::Entry;
use byline_types::id::{EntryId, ResourceId, ThreadId};
use byline_types::time::DAY;
use byline_types::{Timestamp, limits};
use serde_json::{Value, json};

use crate::agents::causation;
use crate::automation::admission::{self, Dropped, PATTERN, RuleState, dropping};
use crate::automation::{rule_cache, variables, webhook};
use crate::kernel::caller::Origin;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result};

const SHOWN: usize = 200;
const PREVIEWING: Duration = Duration::from_secs(20);

#[derive(Default)]
struct SimulatedState(HashMap<(String, String), (Value, Timestamp)>);

impl RuleState for SimulatedState {
    fn recall(&self, purpose: &str, key: &str) -> Result<Option<(Value, Timestamp)>> {
        Ok(self.0.get(&(purpose.into(), key.into())).cloned())
    }

    fn keep(
        &mut self,
        purpose: &str,
        key: &str,
        state: Value,
        until: Option<Timestamp>,
    ) -> Result<()> {
        let key = (purpose.into(), key.into());
        match until {
            Some(until) => self.0.insert(key, (state, until)),
            None => self.0.remove(&key),
        };
        Ok(())
    }
}

struct Simulation<'a, 't, 'c> {
    op: &'a Reading<'t, 'c>,
    rule: Compiled,
    kept: SimulatedState,
    until: Instant,
    preview: RulePreview,
}

pub fn preview(op: &Reading, (): (), request: PreviewRequest) -> Result<RulePreview> {
    op.authorize(ReadAction::InspectRules, WORKSPACE)?;
    let mut simulation = Simulation {
        op,
        rule: rule_cache::compile(&request.source)?,
        kept: SimulatedState::default(),
        until: Instant::now() + PREVIEWING,
        preview: RulePreview {
            items: Vec::new(),
            fired: 0,
            dropped: 0,
            entries_read: 0,
            complete: true,
        },
    };
    let (since, when) =
        (request.since.unwrap_or(op.now() - 7 * DAY), &simulation.rule.definition.when);
    match (request.payload, when.webhook, when.manual) {
        (Some(body), true, _) => {
            let headers =
                request.headers.into_iter().map(|(name, value)| (name.to_lowercase(), value));
            simulation.offer(webhook::firing(headers.collect(), body), op.now())?;
        }
        (Some(inputs), _, true) => {
            let firing = variables::firing(TriggerKind::Manual, "inputs", inputs);
            simulation.offer(Firing { by: Some(op.author()), ..firing }, op.now())?;
        }
        (None, false, false) if when.on.is_some() => simulation.replay_log(since)?,
        (None, false, false) => simulation.replay_schedule(since)?,
        _ => {
            return Err(Error::invalid(
                "a payload goes with, and only with, a webhook or a rule's inputs",
            ));
        }
    }
    Ok(simulation.preview)
}

impl Simulation<'_, '_, '_> {
    fn has_time(&mut self) -> bool {
        self.preview.complete = Instant::now() < self.until;
        self.preview.complete
    }

    fn replay_schedule(&mut self, since: Timestamp) -> Result<()> {
        let mut last = None;
        while let Some(due) = self
            .rule
            .schedule
            .as_ref()
            .and_then(|schedule| schedule.next_after(last.unwrap_or(since)))
            && due <= self.op.now()
            && self.has_time()
        {
            self.offer(
                variables::firing(
                    TriggerKind::Schedule,
                    "schedule",
                    json!({"due": due, "last": last}),
                ),
                due,
            )?;
            last = Some(due);
        }
        Ok(())
    }

    /// It sees what both the caller and the rule may read.
    fn replay_log(&mut self, since: Timestamp) -> Result<()> {
        let op = self.op;
        let installed = op.tx.first(RuleRow::named(&self.rule.definition.name))?.map(|row| row.id);
        let as_rule =
            installed.map(|rule| op.read_as(Origin::Rule { rule, run: None })).transpose()?;
        let rule_index = RuleIndex::new([&self.rule].into_iter());
        for stored in op.tx.entries(Scan { since: Some(since), ..Scan::default() }) {
            let stored = stored?;
            if !self.has_time() {
                return Ok(());
            }
            self.preview.entries_read += 1;
            let kind = stored.kind_name();
            if rule_index.awaiting(kind).is_empty()
                && rule_index.candidates(kind, &stored.json).is_empty()
            {
                continue;
            }
            let (entry, rule_sees) = (
                stored.parse()?,
                as_rule.as_ref().map_or_else(|| is_open(op, &stored), |rule| rule.sees(&stored))?,
            );
            if rule_sees && op.sees(&stored)? && admission::can_set_off(&entry, installed) {
                self.hear(&entry)?;
            }
        }
        self.expire_patterns(op.now())
    }

    fn hear(&mut self, entry: &Entry) -> Result<()> {
        self.expire_patterns(entry.ts)?;
        match dropping(admission::hear(self.op, &mut self.kept, &self.rule, entry))? {
            Ok(Some(firing)) if causation::depth_after(self.op, entry)?.0 < limits::DEPTH => {
                self.admit(&firing, entry.ts)?
            }
            Ok(_) => {}
            Err(dropped) => self.list(entry.ts, (Some(entry.id), entry.thread_id), Err(dropped)),
        }
        Ok(())
    }

    fn expire_patterns(&mut self, now: Timestamp) -> Result<()> {
        let expired = self.kept.0.extract_if(|_, (_, until)| *until <= now);
        let mut expired: Vec<_> =
            expired.filter(|((purpose, _), _)| purpose == PATTERN).map(|(_, kept)| kept).collect();
        expired.sort_by_key(|(_, until)| *until);
        for (state, at) in expired {
            if let Some(firing) = admission::expire(self.op, &self.rule, state)? {
                self.admit(&firing, at)?;
            }
        }
        Ok(())
    }

    fn offer(&mut self, firing: Firing, at: Timestamp) -> Result<()> {
        let scope = Scope::new(variables::of_firing(self.op, &firing, at)?);
        match dropping(admission::holds(&self.rule, 0, &scope))? {
            Ok(true) => self.admit(&firing, at)?,
            Ok(false) => {}
            Err(dropped) => self.list(at, (None, None), Err(dropped)),
        }
        Ok(())
    }

    fn admit(&mut self, firing: &Firing, at: Timestamp) -> Result<()> {
        let admitted = admission::admit(self.op, &mut self.kept, &self.rule, firing, at);
        let outcome = match dropping(admitted)?.unwrap_or_else(Some) {
            Some(dropped) => Err(dropped),
            None if self.preview.items.len() >= SHOWN => Ok(Vec::new()),
            None => Ok(self.steps(&Scope::new(variables::of_firing(self.op, firing, at)?))),
        };
        self.list(at, (firing.entries.last().copied(), firing.thread), outcome);
        Ok(())
    }

    fn steps(&self, scope: &Scope) -> Vec<Value> {
        let fill = |(name, value): (String, Value)| {
            let needs_a_run =
                ["steps.", "run."].iter().any(|later| value.to_string().contains(later));
            let filled = rule::render_json(&value, scope);
            (
                name,
                filled.unwrap_or_else(
                    |fault| if needs_a_run { value } else { json!({"error": fault}) },
                ),
            )
        };
        let steps = self.rule.definition.steps.iter().zip(&self.rule.conditions);
        let steps = steps.filter(|(_, condition)| {
            condition.as_ref().is_none_or(|one| one.holds(scope) != Ok(false))
        });
        let fields = steps.filter_map(|(step, _)| json!(step).as_object().cloned());
        fields
            .map(|fields| {
                fields.into_iter().filter(|(_, value)| !value.is_null()).map(fill).collect()
            })
            .collect()
    }

    fn list(
        &mut self,
        ts: Timestamp,
        (entry_id, thread_id): (Option<EntryId>, Option<ThreadId>),
        outcome: Result<Vec<Value>, Dropped>,
    ) {
        *if outcome.is_ok() { &mut self.preview.fired } else { &mut self.preview.dropped } += 1;
        if self.preview.items.len() < SHOWN {
            let (dropped, detail) = outcome.clone().err().unzip();
            self.preview.items.push(Foreseen {
                ts,
                entry_id,
                thread_id,
                dropped,
                detail,
                steps: outcome.unwrap_or_default(),
            });
        }
    }
}

/// What a rule with no grants can read, of what the caller can: that which the caller needs no grant for.
fn is_open(op: &Reading, entry: &StoredEntry) -> Result<bool> {
    let is_open = |id: ResourceId| -> Result<bool> {
        Ok(match id {
            ResourceId::Principal(_) => true,
            ResourceId::Thread(_) | ResourceId::Artifact(_) | ResourceId::Proposal(_) => {
                op.resource(id)?.grant().is_none()
            }
            _ => false,
        })
    };
    let mut places = entry.thread.map(Into::into).into_iter().chain(entry.about).peekable();
    Ok(places.peek().is_some()
        && places.try_fold(true, |all, id| is_open(id).map(|open| all && open))?)
}
