use byline_core::authority::Authority;
use byline_types::Timestamp;
use byline_types::api::{Order, ToolCall, TurnStatus};
use byline_types::id::{EntryId, PrincipalId, ResourceId, Seq, ThreadId, TurnId};
use serde_json::Value;

use crate::sql::{Query, json_fields, query, record, text_fields};
use crate::{Result, Tx};

text_fields!(TurnStatus);
json_fields!(Vec<EntryId>, Vec<ToolCall>);

record! {
    /// One bot, asked by one entry. The table allows no second row for the same pair.
    TurnRow in "turns" {
        written_by [
            ScheduleTurns, StopTurn;
            RequestAnswered, MemberRemoved, KeyRevoked, RuleRunCancelled, WaitEnded, TermsChanged
        ]
        belongs_to [thread_id]
        key { id: TurnId }
        status: TurnStatus,
        bot_id: PrincipalId,
        /// The principal of `authority`, for finding their turns.
        asker_id: PrincipalId,
        hosted: bool,
        /// Nobody asked for it.
        ambient: bool,
        thread_id: ThreadId,
        entry_id: EntryId,
        /// The entry at the head of its chain.
        root_id: EntryId,
        /// The asker's, narrowed by this bot. It never changes.
        authority: Authority,
        created_at: Timestamp,
        /// Queued: when it may start. Started: when its lease, or an outside bot's time, runs out.
        /// Waiting: when its call expires. Settled: `None`.
        due_at: Option<Timestamp>,
        /// Rises each time a node takes it up. Only the latest may write.
        fence: i64,
        /// How often it has been taken up since it last waited.
        attempts: i64,
        /// The approval whose end lets it go on.
        waiting_on: Option<ResourceId>,
        /// Whether its thread has been told that it is queued.
        has_queued: bool,
    }
}

impl TurnRow {
    pub fn unsettled() -> Query<Self> {
        query!("due_at IS NOT NULL")
    }

    /// The unsettled ones that wait for no person.
    pub fn in_line() -> Query<Self> {
        query!("due_at IS NOT NULL AND waiting_on IS NULL")
    }

    /// An outside bot's requests since `since` that entries before `entry` asked for.
    pub fn put_to(bot: PrincipalId, since: Timestamp, entry: EntryId) -> Query<Self> {
        query!("bot_id = ? AND created_at >= ? AND entry_id < ? AND fence > 0", bot, since, entry)
    }

    /// The turns of hosted bots that have used this principal's authority.
    pub fn begun_for(asker: PrincipalId, since: Option<Timestamp>) -> Query<Self> {
        query!("asker_id = ? AND hosted = 1 AND fence > 0", asker).and("created_at >= ?", since)
    }

    pub fn begun_by(bot: PrincipalId, since: Option<Timestamp>) -> Query<Self> {
        query!("bot_id = ? AND fence > 0", bot).and("created_at >= ?", since)
    }

    pub fn waiting_on(id: ResourceId) -> Query<Self> {
        query!("waiting_on = ?", id)
    }

    pub fn asked_by(entry: EntryId) -> Query<Self> {
        query!("entry_id = ?", entry)
    }
}

impl Tx<'_> {
    /// The turns that wait for a person, the first to expire first.
    pub fn next_waiting_turns(&self, limit: usize) -> Result<Vec<TurnRow>> {
        self.select_by(&["due_at"], query!("waiting_on IS NOT NULL"), Order::Oldest, limit)
    }
}

impl Query<TurnRow> {
    pub fn hosted(self, hosted: bool) -> Self {
        self.and("hosted = ?", Some(hosted))
    }

    pub fn in_thread(self, thread: ThreadId) -> Self {
        self.and("thread_id = ?", Some(thread))
    }

    pub fn for_bot(self, bot: PrincipalId) -> Self {
        self.and("bot_id = ?", Some(bot))
    }
}

record! {
    /// One answer of the model that called tools. It is for the turn's principal alone.
    TurnStepRow in "turn_steps", holds_copies = true {
        written_by [Record; Redacted, TurnSettled]
        key { turn_id: TurnId, number: i64 }
        said: String,
        calls: Vec<ToolCall>,
        /// What the model's server wants back unchanged, such as signed reasoning, until the turn ends.
        opaque: Option<Value>,
        /// In a turn for a rule, the private things that the rule could read by then.
        private_sources: Vec<ResourceId>,
        /// What the asker had written by the time of its results, which the model was shown after them.
        heard: Vec<EntryId>,
    }
}

impl TurnRow {
    pub fn in_thread_since(thread: ThreadId, time: Timestamp) -> Query<Self> {
        query!("thread_id = ? AND created_at >= ?", thread, time)
    }
}

impl TurnStepRow {
    pub fn of(turn: TurnId) -> Query<Self> {
        query!("turn_id = ?", turn)
    }

    pub fn with_opaque_parts(turn: TurnId) -> Query<Self> {
        query!("turn_id = ? AND opaque IS NOT NULL", turn)
    }

    pub fn of_turns_since(time: Timestamp) -> Query<Self> {
        let turn =
            "SELECT created_at FROM turns WHERE workspace = turn_steps.workspace AND id = turn_id";
        query!(&format!("({turn}) >= ?"), time)
    }
}

record! {
    /// The prompt that an unsettled turn's opaque parts follow, which a resumed turn must repeat.
    TurnOpeningRow in "turn_openings" {
        written_by [Record; Redacted, TurnSettled]
        key { turn_id: TurnId }
        body: Value,
    }
}

record! {
    /// The bots that go on answering a person in a thread.
    FollowRow in "follows" {
        written_by [ScheduleTurns]
        key { thread_id: ThreadId, person_id: PrincipalId }
        bots: Vec<PrincipalId>,
    }
}

record! {
    /// A model's summary of a thread's messages, and of nothing else, so any reader's turn may use it.
    /// Its `scale` is the power of two below that model's window. A larger window would lose by it.
    SummaryRow in "thread_summaries", holds_copies = true {
        written_by [Record; Redacted, MessageChanged]
        belongs_to [thread_id]
        key { thread_id: ThreadId, scale: u32 }
        through: Seq,
        body: String,
    }
}

impl Query<SummaryRow> {
    pub fn covering(self, message: Seq) -> Self {
        self.and("through >= ?", Some(message))
    }
}

impl SummaryRow {
    pub fn of(thread: ThreadId, least_scale: u32) -> Query<Self> {
        query!("thread_id = ? AND scale >= ?", thread, least_scale)
    }
}

record! {
    /// The log's head when a thread was last stopped. Nothing up to there starts work in it.
    StopRow in "stops" {
        written_by [StopTurn, StopRun]
        belongs_to [thread_id]
        key { thread_id: ThreadId }
        seq: Seq,
    }
}
