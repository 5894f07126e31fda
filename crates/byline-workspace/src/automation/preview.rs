//! Previews a rule: what it would have done, had it been installed.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use byline_access::ReadAction;
use byline_core::rule::{Compiled, RuleIndex, Scope};
use byline_store::tables::{Firing, RuleRow};
use byline_store::{Scan, StoredEntry};
use byline_types::api::{Foreseen, PreviewRequest, RulePreview, TriggerKind};
use byline_types::entry::Entry;
use byline_types::id::{EntryId, ResourceId, Seq, ThreadId};
use byline_types::time::DAY;
use byline_types::{Timestamp, limits};
use serde_json::{Value, json};

use crate::agents::causation;
use crate::automation::admission::{self, Dropped, Keys, PATTERN, RuleState, dropping};
use crate::automation::large_values::WEBHOOK;
use crate::automation::preview_steps::{Steps, foresee};
use crate::automation::{rule_cache, variables, webhook};
use crate::documents::{rule_review, rule_warnings};
use crate::kernel::caller::Origin;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces};

const SHOWN: usize = 200;
const PREVIEWING: Duration = Duration::from_secs(20);
const SLICE: Duration = Duration::from_millis(50);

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

/// What one slice of a preview hands to the next.
struct Progress {
    rule: Compiled,
    kept: SimulatedState,
    preview: RulePreview,
    since: Timestamp,
    /// What is left to replay.
    rest: Rest,
}

#[derive(Clone, Copy)]
enum Rest {
    Log { after: Seq, through: Seq },
    Schedule { last: Option<Timestamp> },
    Nothing,
}

struct Simulation<'a, 't, 'c> {
    op: &'a Reading<'t, 'c>,
    progress: Progress,
    until: Instant,
}

/// It is made in short reads, so that it holds no thread and no snapshot for long.
pub async fn preview(
    workspaces: &Workspaces,
    caller: &Caller,
    request: PreviewRequest,
) -> Result<RulePreview> {
    let until = Instant::now() + PREVIEWING;
    let mut progress = workspaces.read(caller, move |op| begin(op, request)).await?;
    while !matches!(progress.rest, Rest::Nothing) {
        if Instant::now() > until {
            return Ok(RulePreview { complete: false, ..progress.preview });
        }
        progress = workspaces.read(caller, move |op| go_on(op, progress)).await?;
    }
    Ok(progress.preview)
}

fn go_on(op: &Reading, progress: Progress) -> Result<Progress> {
    op.authorize(ReadAction::InspectRules, WORKSPACE)?;
    let mut simulation = Simulation { op, progress, until: Instant::now() + SLICE };
    simulation.progress.rest = match simulation.progress.rest {
        Rest::Log { after, through } => simulation.replay_log(after, through)?,
        Rest::Schedule { last } => simulation.replay_schedule(last)?,
        Rest::Nothing => Rest::Nothing,
    };
    Ok(simulation.progress)
}

fn begin(op: &Reading, request: PreviewRequest) -> Result<Progress> {
    op.authorize(ReadAction::InspectRules, WORKSPACE)?;
    let rule = rule_cache::compile(&request.source)?;
    let (_, bindings) = rule_review::as_if_installed(op, &rule)?;
    let warnings = rule_warnings::warnings(op, &request.source, &rule, &bindings)?;
    let progress = Progress {
        rule,
        kept: SimulatedState::default(),
        preview: RulePreview {
            items: Vec::new(),
            fired: 0,
            failing: 0,
            dropped: 0,
            warnings,
            entries_read: 0,
            complete: true,
        },
        since: request.since.unwrap_or(op.now() - 7 * DAY),
        rest: Rest::Nothing,
    };
    let mut simulation = Simulation { op, progress, until: Instant::now() + SLICE };
    let when = &simulation.progress.rule.definition.when;
    match (request.payload, when.webhook, when.manual) {
        (Some(body), true, _) => {
            let headers =
                request.headers.into_iter().map(|(name, value)| (name.to_lowercase(), value));
            let delivery = webhook::variable(headers.collect(), body);
            simulation
                .offer(variables::firing(TriggerKind::Webhook, WEBHOOK, delivery), op.now())?;
        }
        (Some(inputs), _, true) => {
            let firing = variables::firing(TriggerKind::Manual, "inputs", inputs);
            simulation.offer(Firing { by: Some(op.author()), ..firing }, op.now())?;
        }
        (None, false, false) if when.on.is_some() => {
            simulation.progress.rest = Rest::Log { after: 0, through: op.tx.head() }
        }
        (None, false, false) => simulation.progress.rest = Rest::Schedule { last: None },
        (Some(_), ..) => {
            return Err(Error::invalid("a payload goes only with a webhook or a rule's inputs"));
        }
        (None, ..) => {
            let message =
                "give a payload (--payload FILE): the delivery's body, or the inputs, as JSON";
            return Err(Error::invalid(message));
        }
    }
    Ok(simulation.progress)
}

impl Simulation<'_, '_, '_> {
    fn replay_schedule(&mut self, mut last: Option<Timestamp>) -> Result<Rest> {
        while let Some(due) = (self.progress.rule.schedule.as_ref())
            .and_then(|schedule| schedule.next_after(last.unwrap_or(self.progress.since)))
            && due <= self.op.now()
        {
            let times = json!({"due": due, "last": last});
            self.offer(variables::firing(TriggerKind::Schedule, "schedule", times), due)?;
            last = Some(due);
            if Instant::now() > self.until {
                return Ok(Rest::Schedule { last });
            }
        }
        Ok(Rest::Nothing)
    }

    /// It sees what both the caller and the rule may read.
    fn replay_log(&mut self, after: Seq, through: Seq) -> Result<Rest> {
        let op = self.op;
        let installed =
            op.tx.first(RuleRow::named(&self.progress.rule.definition.name))?.map(|row| row.id);
        let as_rule =
            installed.map(|rule| op.read_as(Origin::Rule { rule, run: None })).transpose()?;
        let rule_index = RuleIndex::new([&self.progress.rule].into_iter());
        let scan = Scan { since: Some(self.progress.since), after: Some(after), ..Scan::default() };
        for (index, stored) in op.tx.entries(scan).enumerate() {
            let stored = stored?;
            if stored.seq > through {
                break;
            } else if index > 0 && Instant::now() > self.until {
                return Ok(Rest::Log { after: stored.seq - 1, through });
            }
            self.progress.preview.entries_read += 1;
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
        self.expire_patterns(op.now()).map(|()| Rest::Nothing)
    }

    fn hear(&mut self, entry: &Entry) -> Result<()> {
        self.expire_patterns(entry.ts)?;
        match dropping(admission::hear(
            self.op,
            &mut self.progress.kept,
            &self.progress.rule,
            entry,
        ))? {
            Ok(Some(firing)) if causation::depth_after(self.op, entry)?.0 < limits::DEPTH => {
                self.admit(&firing, entry.ts)?
            }
            Ok(_) => {}
            Err(dropped) => self.list(entry.ts, (Some(entry.id), entry.thread_id), Err(dropped)),
        }
        Ok(())
    }

    fn expire_patterns(&mut self, now: Timestamp) -> Result<()> {
        let expired = self.progress.kept.0.extract_if(|_, (_, until)| *until <= now);
        let mut expired: Vec<_> =
            expired.filter(|((purpose, _), _)| purpose == PATTERN).map(|(_, kept)| kept).collect();
        expired.sort_by_key(|(_, until)| *until);
        for (state, at) in expired {
            if let Some(firing) = admission::expire(self.op, &self.progress.rule, state)? {
                self.admit(&firing, at)?;
            }
        }
        Ok(())
    }

    fn offer(&mut self, firing: Firing, at: Timestamp) -> Result<()> {
        let scope = Scope::new(variables::of_firing(self.op, &firing, at)?);
        let judged = admission::judge(&self.progress.rule, &firing, &scope)?;
        judged.map_or(Ok(()), |keys| self.admit_under(keys, (&firing, &scope), at))
    }

    fn admit(&mut self, firing: &Firing, at: Timestamp) -> Result<()> {
        let scope = Scope::new(variables::of_firing(self.op, firing, at)?);
        let keys = dropping(admission::keys(&self.progress.rule, firing, &scope))?;
        self.admit_under(keys, (firing, &scope), at)
    }

    fn admit_under(
        &mut self,
        keys: Result<Keys, Dropped>,
        (firing, scope): (&Firing, &Scope),
        at: Timestamp,
    ) -> Result<()> {
        let outcome =
            match admission::admit(&mut self.progress.kept, &self.progress.rule, keys, at)? {
                Some(dropped) => Err(dropped),
                None if self.progress.preview.items.len() >= SHOWN => Ok(Steps::default()),
                None => Ok(foresee(self.op, &self.progress.rule, firing, scope)?),
            };
        self.list(at, (firing.entries.last().copied(), firing.thread), outcome);
        Ok(())
    }

    fn list(
        &mut self,
        ts: Timestamp,
        (entry_id, thread_id): (Option<EntryId>, Option<ThreadId>),
        outcome: Result<Steps, Dropped>,
    ) {
        *if outcome.is_ok() {
            &mut self.progress.preview.fired
        } else {
            &mut self.progress.preview.dropped
        } += 1;
        if self.progress.preview.items.len() < SHOWN {
            let (dropped, detail) = outcome.clone().err().unzip();
            let Steps { shown: steps, failure } = outcome.unwrap_or_default();
            let (fails, detail) = (failure.is_some(), detail.or(failure));
            self.progress.preview.failing += usize::from(fails);
            let item = Foreseen { ts, entry_id, thread_id, dropped, fails, detail, steps };
            self.progress.preview.items.push(item);
        }
    }
}

/// What a rule with no grants can read, of what the caller can: that which the caller needs no grant for.
fn is_open(op: &Reading, entry: &StoredEntry) -> Result<bool> {
    let is_open = |id: ResourceId| -> Result<bool> {
        Ok(match id {
            // What is about an entry is in that entry's thread.
            ResourceId::Entry(_) => entry.thread.is_some(),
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
