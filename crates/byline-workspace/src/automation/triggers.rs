//! Follows the log and the clock for the rules. A firing and the cursor commit together, so a
//! crash neither skips one nor doubles it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::authority::Authority;
use byline_core::rule::{self, Compiled, Scope};
use byline_store::tables::{CursorRow, DropRow, Firing, RuleRow, RuleRunRow, WatchRow};
use byline_store::{Scan, StoredEntry};
use byline_types::api::{DropReason, RunStatus, TriggerKind};
use byline_types::entry::{Entry, EntryKind, Fact};
use byline_types::id::{EntryId, PrincipalId, RuleRunId, Seq};
use byline_types::time::MINUTE;
use byline_types::{Timestamp, limits};
use serde_json::{Value, json};

use crate::agents::causation;
use crate::automation::admission::{
    self, Dropped, Judged, Keys, PATTERN, RuleState, SCHEDULE, Watches, dropping,
};
use crate::automation::rule_cache::{self, ActiveRules};
use crate::automation::variables;
use crate::kernel::caller::Origin;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::positions::RULES;
use crate::kernel::token::fresh_id;
use crate::kernel::troubles::Troubles;
use crate::kernel::{Reading, Result, Writing};

/// One look at the log ends after this long, or with this many things to act on.
const LOOKING: Duration = Duration::from_millis(100);
const MOST_AT_ONCE: usize = 200;
/// Other writes wait while one pass acts, so it takes nothing further after this long.
const ACTING: Duration = Duration::from_millis(4);
/// The cursor is stored at least this often, which bounds what a restart reads again.
const UNSTORED_ENTRIES: Seq = 50_000;
/// These change what a condition reads. The cursor is stored past them, so that a restart does not
/// try older entries against newer facts.
const CHANGES: [EntryKind; 13] = [
    EntryKind::GroupChanged,
    EntryKind::ThreadChanged,
    EntryKind::ThreadResolved,
    EntryKind::ThreadReopened,
    EntryKind::MemberJoined,
    EntryKind::RoleChanged,
    EntryKind::MemberRemoved,
    EntryKind::PasswordChanged,
    EntryKind::IdentityChanged,
    EntryKind::Granted,
    EntryKind::GrantRevoked,
    EntryKind::GrantSuspended,
    EntryKind::TakenOver,
];
/// A rule with this many unfinished runs starts no more.
const BACKLOG: i64 = 1_000;

/// What a look at the log found, with no write.
#[derive(Clone)]
pub struct LogScan {
    pub through: Seq,
    pub has_work: bool,
    pub has_more: bool,
    pub next_due: Option<Timestamp>,
    /// Every entry up to this time has been looked at, so an absence until then is certain.
    heard_until: Timestamp,
    candidates: Vec<(Seq, PrincipalId)>,
}

/// Conditions are tried here, on a snapshot, so that entries which fire nothing cost the writer nothing.
pub fn scan_log(op: &Reading, seen: Seq) -> Result<LogScan> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let (rules, cursor, head) = (rule_cache::active(op)?, op.tx.cursor(RULES)?, op.tx.head());
    let hearing = rules.rows.iter().zip(&rules.compiled);
    let hearing = hearing.filter(|(_, rule)| rule.definition.when.on.is_some());
    let earliest = hearing.map(|(row, _)| row.since_seq).min();
    let mut through = seen.max(cursor).max(earliest.unwrap_or(head)).min(head);
    let (started, mut candidates, mut under_way) = (Instant::now(), Vec::new(), HashMap::new());
    let (mut heard_until, mut has_changed) = (op.now(), false);
    for entry in op.tx.entries(Scan { after: Some(through), ..Scan::default() }) {
        let entry = entry?;
        let concerned = concerned(op, &rules, &entry, &mut under_way)?;
        candidates.extend(concerned.into_iter().map(|rule| (entry.seq, rule)));
        has_changed |= CHANGES.contains(&entry.kind());
        through = entry.seq;
        if through < head && (candidates.len() >= MOST_AT_ONCE || started.elapsed() > LOOKING) {
            heard_until = entry.parse().map_or(Timestamp::EPOCH, |entry| entry.ts);
            break;
        }
    }
    let (watch, again) =
        (op.tx.next_watch()?, Troubles::of(op, RULES)?.next(op)?.map(|row| row.due_at));
    let is_due =
        watch.is_some_and(|due| due <= heard_until) || again.is_some_and(|due| due <= op.now());
    let next_due = Timestamp::earliest(watch, again);
    let is_unstored = earliest.is_some() && (has_changed || through - cursor > UNSTORED_ENTRIES);
    let has_work = is_due || is_unstored || !candidates.is_empty();
    Ok(LogScan { through, has_work, has_more: through < head, next_due, heard_until, candidates })
}

/// `under_way` knows, for some rules, whether a pattern of theirs has begun.
fn concerned(
    op: &Reading,
    rules: &ActiveRules,
    stored: &StoredEntry,
    under_way: &mut HashMap<usize, bool>,
) -> Result<Vec<PrincipalId>> {
    let (kind, mut concerned) = (stored.kind_name(), Vec::new());
    for &index in rules.rule_index.awaiting(kind) {
        let begun = || op.tx.first(WatchRow::of(rules.rows[index].id, Some(PATTERN)));
        let is_begun = under_way
            .get(&index)
            .map_or_else(|| begun().map(|row| row.is_some()), |known| Ok(*known))?;
        under_way.insert(index, is_begun);
        concerned.extend(is_begun.then_some(index));
    }
    let candidates = rules.rule_index.candidates(kind, &stored.json);
    if !candidates.is_empty() {
        let read = |entry: Entry| Ok((Scope::new(variables::of_entry(op, &entry)?), entry));
        let read: Result<_> = stored.parse().map_err(Into::into).and_then(read);
        for index in candidates {
            let is_heard = |(scope, entry): &(Scope, Entry)| {
                admission::can_set_off(entry, Some(rules.rows[index].id))
                    && admission::holds(&rules.compiled[index], 0, scope).unwrap_or(true)
            };
            // An entry that cannot be read goes on, to be set aside.
            if read.as_ref().map_or(true, is_heard) {
                under_way.insert(index, true);
                concerned.push(index);
            }
        }
    }
    concerned.sort_unstable();
    concerned.dedup();
    let rows = concerned.into_iter().map(|index| &rules.rows[index]);
    Ok(rows.filter(|row| row.since_seq < stored.seq).map(|row| row.id).collect())
}

/// Acts on what a scan found, or on the first of it, and gives how far that was. Whatever another
/// node has dealt with meanwhile is passed over.
pub fn advance(op: &Writing, scan: &LogScan) -> Result<Seq> {
    let permit = op.authorize(WriteAction::FireRules, WORKSPACE)?;
    let (cursor, troubles) = (op.tx.cursor(RULES)?, Troubles::of(op, RULES)?);
    let offer = |seq: Seq, rule: PrincipalId| {
        troubles.attempt_entry((op, &permit), (format!("{seq} {rule}"), None), || {
            let row = op.tx.get::<RuleRow>(rule)?.filter(|row| !row.paused && row.since_seq < seq);
            row.zip(op.tx.entry_at(seq)?)
                .map_or(Ok(()), |(row, entry)| hear(op, &permit, &row, &entry))
        })
    };
    let again = troubles.next(op)?.filter(|row| row.due_at <= op.now());
    if let Some((seq, rule)) = again.as_ref().and_then(|row| row.item.split_once(' ')) {
        offer(seq.parse().unwrap_or_default(), rule.parse()?)?;
    }

    let (mut through, started) = (scan.through, Instant::now());
    let new = &scan.candidates[scan.candidates.partition_point(|(seq, _)| *seq <= cursor)..];
    let mut entries = new.chunk_by(|one, next| one.0 == next.0).peekable();
    while let Some(of_one_entry) = entries.next() {
        of_one_entry.iter().try_for_each(|(seq, rule)| offer(*seq, *rule))?;
        if started.elapsed() > ACTING && entries.peek().is_some() {
            through = of_one_entry[0].0;
            break;
        }
    }
    if through > cursor {
        op.with(&permit).put(&CursorRow { worker: RULES.into(), seq: through })?;
    }
    if through == scan.through {
        fire_timers(op, &permit, scan.heard_until)?;
    }
    Ok(through)
}

/// One at a time, soonest first: a firing renews its throttle and dedupe, which are watches too.
fn fire_timers(op: &Writing, permit: &WritePermit, until: Timestamp) -> Result<()> {
    let (troubles, started) = (Troubles::of(op, "timers")?, Instant::now());
    while let Some(watch) = op.tx.first_watch_due(until)? {
        let item = format!(
            "{} {}",
            watch.rule_id,
            &rule::digest(&format!("{} {}", watch.purpose, watch.label))[..16]
        );
        let firing = troubles.attempt((op, permit), (item, None), || {
            op.with(permit).delete(&watch)?;
            let row = op
                .tx
                .get(watch.rule_id)?
                .filter(|_| [SCHEDULE, PATTERN].contains(&&*watch.purpose));
            row.map_or(Ok(()), |row| fire_timer(op, permit, &row, watch.clone()))
        });
        if let Err(due_at) = firing? {
            op.with(permit).put(&WatchRow { due_at, ..watch })?;
        }
        if started.elapsed() > ACTING {
            break;
        }
    }
    Ok(())
}

fn hear(op: &Writing, permit: &WritePermit, row: &RuleRow, stored: &StoredEntry) -> Result<()> {
    let (firing_rule, entry) = (FiringRule::new(op, row)?, stored.parse()?);
    if !admission::can_set_off(&entry, Some(row.id)) || !firing_rule.op.sees(stored)? {
        return Ok(());
    }
    let heard =
        admission::hear(&firing_rule.op, &mut firing_rule.watches(), &firing_rule.rule, &entry);
    match dropping(heard)? {
        Ok(Some(firing)) => fire_from_the_log(op, permit, &firing_rule, firing, entry.ts),
        Ok(None) => Ok(()),
        Err(dropped) => firing_rule.note_drop(dropped, Some(entry.id)).map(drop),
    }
}

fn fire_from_the_log(
    op: &Writing,
    permit: &WritePermit,
    firing_rule: &FiringRule,
    firing: Firing,
    at: Timestamp,
) -> Result<()> {
    let Some(last) = firing.entries.last().map(|id| op.tx.entry(*id)).transpose()?.flatten() else {
        return Ok(());
    };
    let last = last.parse()?;
    let (depth, root) = causation::depth_after(op, &last)?;
    if depth < limits::DEPTH {
        let keys = variables::of_firing(&firing_rule.op, &firing, at).and_then(|variables| {
            admission::keys(&firing_rule.rule, &firing, &Scope::new(variables))
        });
        return firing_rule.fire(firing, dropping(keys)?, at, Some((depth, root))).map(drop);
    }
    if let Some(thread) = firing.thread {
        causation::note_the_limit(op, permit, root, (thread, last.id))?;
    }
    let dropped =
        (DropReason::TooDeep, "its chain of bots and rules reached the depth limit".into());
    firing_rule.note_drop(dropped, Some(last.id)).map(drop)
}

/// A schedule fires once however many times it was due, and then goes on from now.
fn fire_timer(op: &Writing, permit: &WritePermit, row: &RuleRow, watch: WatchRow) -> Result<()> {
    let firing_rule = FiringRule::new(op, row)?;
    if watch.purpose == SCHEDULE {
        let last = if row.paused { watch.state.clone() } else { json!(op.now()) };
        schedule_next(op, permit, row.id, &firing_rule.rule, last)?;
    }
    if row.paused {
        return Ok(());
    }
    if watch.purpose == SCHEDULE {
        let schedule = json!({"due": watch.due_at, "last": watch.state});
        let firing = variables::firing(TriggerKind::Schedule, "schedule", schedule);
        let scope = Scope::new(variables::of_firing(&firing_rule.op, &firing, op.now())?);
        let judged = admission::judge(&firing_rule.rule, &firing, &scope)?;
        return firing_rule.fire_as_judged(firing, judged).map(drop);
    }
    match dropping(admission::expire(&firing_rule.op, &firing_rule.rule, watch.state))? {
        Ok(Some(firing)) => fire_from_the_log(op, permit, &firing_rule, firing, watch.due_at),
        Ok(None) => Ok(()),
        Err(dropped) => firing_rule.note_drop(dropped, None).map(drop),
    }
}

/// `last` is when it last fired, or null.
pub(crate) fn schedule_next(
    op: &Writing,
    permit: &WritePermit,
    rule: PrincipalId,
    compiled: &Compiled,
    last: Value,
) -> Result<()> {
    let next = compiled.schedule.as_ref().and_then(|schedule| schedule.next_after(op.now()));
    Watches { op, permit, rule }.keep(SCHEDULE, "", last, next)
}

/// A rule that is deciding whether to fire. All that it reads and writes here, it does as itself.
pub(crate) struct FiringRule<'t, 'c> {
    pub op: Writing<'t, 'c>,
    pub permit: WritePermit,
    row: RuleRow,
    pub rule: std::sync::Arc<Compiled>,
}

/// The run that was started, or why there is none.
pub(crate) type Outcome = Result<RuleRunId, DropReason>;

impl<'t, 'c> FiringRule<'t, 'c> {
    pub(crate) fn new(op: &Writing<'t, 'c>, row: &RuleRow) -> Result<Self> {
        let op =
            op.as_caller(op.caller.becoming(Origin::Rule { rule: row.id, run: None }, None))?;
        let (permit, rule) = (
            op.authorize(WriteAction::Fire, WORKSPACE)?,
            rule_cache::compiled(&op, row.id, row.version)?,
        );
        Ok(Self { op, permit, row: row.clone(), rule })
    }

    pub(crate) fn watches(&self) -> Watches<'_, 't, 'c> {
        Watches { op: &self.op, permit: &self.permit, rule: self.row.id }
    }

    /// For a firing that no entry caused. `None` if the rule's condition is false.
    pub(crate) fn fire_as_judged(&self, firing: Firing, judged: Judged) -> Result<Option<Outcome>> {
        judged.map(|keys| self.fire(firing, keys, self.op.now(), None)).transpose()
    }

    fn fire(
        &self,
        firing: Firing,
        keys: Result<Keys, Dropped>,
        at: Timestamp,
        chain: Option<(u32, EntryId)>,
    ) -> Result<Outcome> {
        let last = firing.entries.last().copied();
        if let Some(dropped) = self.refusal(keys, at)? {
            return self.note_drop(dropped, last);
        }
        let (id, name) = (fresh_id::<RuleRunId>(), self.rule.definition.name.clone());
        let op = self.op.as_caller(self.op.caller.becoming(self.op.caller.origin.clone(), last))?;
        let fired = op.log(&self.permit, id, Fact::RuleFired { name, trigger: firing.trigger })?;
        self.start(id, firing, last.unwrap_or(fired), chain.unwrap_or((1, fired))).map(Ok)
    }

    pub(crate) fn refusal(
        &self,
        keys: Result<Keys, Dropped>,
        at: Timestamp,
    ) -> Result<Option<Dropped>> {
        if self.op.tx.count(RuleRunRow::unfinished(self.row.id))? >= BACKLOG {
            return Ok(Some((
                DropReason::Backlog,
                format!("{BACKLOG} of its runs are unfinished"),
            )));
        }
        admission::admit(&mut self.watches(), &self.rule, keys, at)
    }

    pub(crate) fn start(
        &self,
        id: RuleRunId,
        firing: Firing,
        cause_id: EntryId,
        (depth, root_id): (u32, EntryId),
    ) -> Result<RuleRunId> {
        let entries = firing.entries.iter().map(|id| self.op.tx.entry(*id));
        let threads = entries
            .map(|entry| Ok(entry?.and_then(|entry| entry.thread)))
            .collect::<Result<Vec<_>>>()?;
        let mut set_off_in: Vec<_> = threads.into_iter().chain([firing.thread]).flatten().collect();
        set_off_in.sort();
        set_off_in.dedup();
        let now = self.op.now();
        self.op.with(&self.permit).insert(&RuleRunRow {
            id,
            rule_id: self.row.id,
            version: self.row.version,
            status: RunStatus::Running,
            firing,
            authority: Authority {
                depth,
                set_off_in,
                rule_version: Some(self.row.version),
                ..Authority::whole(self.row.id)
            },
            cause_id,
            root_id,
            private_sources: Vec::new(),
            steps: Vec::new(),
            waiting_on: None,
            due_at: Some(now),
            error: None,
            created_at: now,
            ended_at: None,
        })?;
        Ok(id)
    }

    /// Repeats within a minute share a row, so that a flood cannot fill the disk.
    pub(crate) fn note_drop(
        &self,
        (reason, detail): Dropped,
        entry_id: Option<EntryId>,
    ) -> Result<Outcome> {
        let (rule_id, now) = (self.row.id, self.op.now());
        let sameness = rule::digest(&format!("{rule_id} {reason} {detail}"));
        let id = format!("{:015}-{}", now.floor(MINUTE).millis(), &sameness[..16]);
        let times = self.op.tx.get::<DropRow>(id.clone())?.map_or(1, |row| row.times + 1);
        let detail = detail.replace('\0', "");
        self.op.with(&self.permit).put(&DropRow {
            id,
            rule_id,
            reason,
            detail,
            times,
            entry_id,
            last_at: now,
        })?;
        Ok(Err(reason))
    }
}
