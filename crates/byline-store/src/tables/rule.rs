use byline_core::authority::Authority;
use byline_core::name;
use byline_core::rule::{Allow, Bindings};
use byline_types::Timestamp;
use byline_types::api::{DropReason, Right, RunStatus, StepRecord, TriggerKind};
use byline_types::id::{DestinationId, EntryId, PrincipalId, ResourceId, RuleRunId, Seq, ThreadId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::sql::{Field, Query, Record, json_fields, query, record, text_fields};
use crate::{Result, Tx};

text_fields!(DropReason);
json_fields!(Allow, Bindings, Vec<Right>, Firing, Vec<StepRecord>, Vec<ResourceId>);

record! {
    /// A rule that has not been removed.
    RuleRow in "rules" {
        written_by [ManageRules, ConfigureRules, StepRules, RotateKey]
        key { id: PrincipalId }
        folded_name: String,
        version: i64,
        allow: Allow,
        /// Its one grant. `None` for a configured rule.
        granted: Option<Vec<Right>>,
        /// What an admin withheld from earlier versions, and this one's allowlist lacks.
        withheld: Vec<Right>,
        paused: bool,
        /// It hears nothing up to this entry, however far behind the worker is.
        since_seq: Seq,
        sealed_secret: Option<Vec<u8>>,
        /// Those of earlier versions stay, for their runs. `None` until an upgrade has made them.
        bindings: Option<Bindings>,
    }
}

impl RuleRow {
    pub fn named(name: &str) -> Query<Self> {
        query!("folded_name = ?", name::fold(name))
    }
}

record! {
    /// Only a redaction changes it, so a run finishes with the steps that it began with.
    RuleVersionRow in "rule_versions" {
        written_by [ManageRules, ConfigureRules; Redacted]
        key { rule_id: PrincipalId, version: i64 }
        source: String,
        installed_by: PrincipalId,
        installed_at: Timestamp,
    }
}

impl RuleVersionRow {
    pub fn before(rule: PrincipalId, time: Timestamp) -> Query<Self> {
        query!("rule_id = ? AND installed_at < ?", rule, time)
    }

    pub fn of(rule: PrincipalId) -> Query<Self> {
        query!("rule_id = ?", rule)
    }
}

record! {
    /// Something that a rule remembers until a time: its schedule, a pattern's progress, a throttle.
    WatchRow in "rule_watches" {
        written_by [Fire, FireRules, ManageRules, ConfigureRules]
        key { rule_id: PrincipalId, purpose: String, label: String }
        state: Value,
        due_at: Timestamp,
    }
}

impl WatchRow {
    pub fn of(rule: PrincipalId, purpose: Option<&str>) -> Query<Self> {
        query!("rule_id = ?", rule).and("purpose = ?", purpose.map(String::from))
    }
}

record! {
    DropRow in "rule_drops", holds_copies = true {
        written_by [Fire, Prune; Redacted]
        key { id: String }
        rule_id: PrincipalId,
        reason: DropReason,
        detail: String,
        times: i64,
        entry_id: Option<EntryId>,
        last_at: Timestamp,
    }
}

impl DropRow {
    pub fn of(rule: PrincipalId) -> Query<Self> {
        query!("rule_id = ?", rule)
    }

    pub fn before(time: Timestamp) -> Query<Self> {
        query!("last_at < ?", time)
    }
}

/// What set a rule off. Entries are kept by id, so that a redaction leaves no copy here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Firing {
    #[serde(rename = "spark")]
    pub trigger: TriggerKind,
    pub entries: Vec<EntryId>,
    /// Its messages keep the words that they had at this `seq`, so that no edit changes what a later
    /// step does, or what was approved.
    #[serde(default)]
    pub worded_at: Seq,
    pub thread: Option<ThreadId>,
    /// The message that was edited or reacted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<EntryId>,
    /// Who ran it by hand.
    pub by: Option<PrincipalId>,
    /// Its other variables: `webhook`, `schedule` and `inputs`.
    pub data: Map<String, Value>,
}

impl Firing {
    pub fn of(trigger: TriggerKind) -> Self {
        let (entries, data) = (Vec::new(), Map::new());
        Self { trigger, entries, worded_at: 0, thread: None, message: None, by: None, data }
    }
}

record! {
    /// A delivery or a step's output that is too large for its run's row.
    RuleValueRow in "rule_values", holds_copies = true {
        written_by [Fire, StepRules, ManageRules, ConfigureRules; Redacted]
        key { rule_id: PrincipalId, run_id: RuleRunId, variable: String }
        json: String,
    }
}

impl RuleValueRow {
    pub fn of(rule: PrincipalId, run: Option<RuleRunId>) -> Query<Self> {
        query!("rule_id = ?", rule).and("run_id = ?", run)
    }
}

record! {
    RuleRunRow in "rule_runs", holds_copies = true {
        written_by [Fire, StepRules, ManageRules, ConfigureRules; WaitEnded, Redacted]
        key { id: RuleRunId }
        rule_id: PrincipalId,
        version: i64,
        status: RunStatus,
        firing: Firing,
        /// It never changes.
        authority: Authority,
        /// What its writes follow from: the entry that set it off, or else the record of its firing.
        cause_id: EntryId,
        root_id: EntryId,
        /// The private things that the rule could read while this ran.
        private_sources: Vec<ResourceId>,
        steps: Vec<StepRecord>,
        /// The turn, run or approval whose end lets it go on.
        waiting_on: Option<ResourceId>,
        due_at: Option<Timestamp>,
        error: Option<String>,
        created_at: Timestamp,
        ended_at: Option<Timestamp>,
    }
}

impl RuleRunRow {
    pub fn of(rule: PrincipalId) -> Query<Self> {
        query!("rule_id = ?", rule)
    }

    pub fn unfinished(rule: PrincipalId) -> Query<Self> {
        query!("rule_id = ? AND ended_at IS NULL", rule)
    }

    pub fn failed(rule: PrincipalId) -> Query<Self> {
        query!("rule_id = ? AND status = 'failed'", rule)
    }

    pub fn at_work_since(time: Timestamp) -> Query<Self> {
        query!("ended_at IS NULL OR ended_at >= ?", time)
    }

    pub fn waiting_on(id: ResourceId) -> Query<Self> {
        query!("waiting_on = ?", id)
    }
}

impl Tx<'_> {
    /// When the earliest of the rules' watches is due.
    pub fn next_watch(&self) -> Result<Option<Timestamp>> {
        let sql = "SELECT MIN(due_at) FROM rule_watches WHERE workspace = ?";
        Ok(self.rows(sql, &[], |mut row| row.take())?.pop().flatten())
    }

    /// The earliest of the watches that are due by `until`.
    pub fn first_watch_due(&self, until: Timestamp) -> Result<Option<WatchRow>> {
        let sql = format!(
            "SELECT {} FROM rule_watches WHERE workspace = ? AND due_at <= ? ORDER BY due_at LIMIT 1",
            WatchRow::COLUMNS.join(", ")
        );
        Ok(self.rows(&sql, &[until.to_value()], WatchRow::from_row)?.pop())
    }

    /// Of a rule's failed runs that have large values: the newest but for `newer`.
    pub fn failed_run_with_values(
        &self,
        rule: PrincipalId,
        newer: i64,
    ) -> Result<Option<RuleRunId>> {
        let sql = "SELECT id FROM rule_runs AS run WHERE workspace = ? AND rule_id = ? \
                   AND status = 'failed' AND EXISTS (SELECT 1 FROM rule_values AS kept \
                   WHERE kept.workspace = run.workspace AND kept.rule_id = run.rule_id \
                   AND kept.run_id = run.id) ORDER BY id DESC LIMIT 1 OFFSET ?";
        Ok(self.rows(sql, &[rule.to_value(), newer.to_value()], |mut row| row.take())?.pop())
    }

    /// The runs that are due soonest, and when.
    pub fn next_rule_runs(&self, most: i64) -> Result<Vec<(RuleRunId, Timestamp)>> {
        let sql = "SELECT id, due_at FROM rule_runs WHERE workspace = ? AND due_at IS NOT NULL \
                   ORDER BY due_at, id LIMIT ?";
        self.rows(sql, &[most.to_value()], |mut row| Ok((row.take()?, row.take()?)))
    }
}

record! {
    DestinationRow in "destinations" {
        written_by [ManageDestinations, RotateKey]
        key { id: DestinationId }
        name: String,
        origin: String,
        has_secret: bool,
        /// The whole address, and the secret.
        sealed: Vec<u8>,
    }
}

impl DestinationRow {
    pub fn called(name_or_id: &str) -> Query<Self> {
        query!("? IN (name, id)", name_or_id.to_owned())
    }
}

record! {
    /// A chain of work whose reaching the depth limit has been announced.
    DepthNoticeRow in "spent_chains" {
        written_by [ScheduleTurns, FireRules]
        key { root_id: EntryId }
    }
}
