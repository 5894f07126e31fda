//! Each thing that a hosted bot's turn does to the workspace.
//!
//! Every write checks the turn's lease and the asker's rights in its own transaction, and stores
//! its effect together with the record of it. So a stopped or superseded turn writes nothing, and
//! a resumed one repeats nothing.

use byline_access::WriteAction;
use byline_store::Scan;
use byline_store::tables::{SummaryRow, TurnOpeningRow, TurnRow, TurnStepRow};
use byline_types::api::TurnStatus;
use byline_types::entry::{Chat, Cut, EntryKind, Payload};
use byline_types::id::{AttachmentId, Seq};
use serde_json::Value;

use crate::agents::models::{self, Endpoint};
use crate::agents::turns::context::{self, Overflow, Restraints, Step, TurnContext};
use crate::agents::turns::drafts::DraftWriter;
use crate::agents::turns::results::{say, trace_of_call};
use crate::agents::turns::schedule::Lease;
use crate::agents::usage::{self, Used};
use crate::agents::{budgets, turns};
use crate::conversation::{attachments, entries};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};

const LOST: &str = "turn_lost";

pub struct RunningTurn {
    pub workspaces: Workspaces,
    pub system: Caller,
    pub(super) as_turn: Caller,
    lease: Lease,
}

fn held(op: &Reading, lease: Lease) -> Result<TurnRow> {
    match op.tx.require::<TurnRow>(lease.id)? {
        turn if turn.status == TurnStatus::Started && turn.fence == lease.fence => Ok(turn),
        _ => Err(Error::conflict(LOST, "the turn was stopped, or taken over by another node")),
    }
}

fn is_edited_since(op: &Reading, scan: &Scan, read_at: Seq) -> bool {
    let edits = Scan { after: Some(read_at), kind: Some(EntryKind::MessageEdited), ..scan.clone() };
    op.tx.entries(edits).next().is_some()
}

fn is_redacted_since(op: &Reading, scan: Scan, read_at: Seq) -> bool {
    let scan = Scan { after: Some(read_at), ..scan };
    let redactions = [EntryKind::Redacted, EntryKind::ArtifactRedacted].map(Some);
    redactions.into_iter().any(|kind| op.tx.entries(Scan { kind, ..scan }).next().is_some())
}

impl RunningTurn {
    pub fn new(workspaces: Workspaces, system: Caller, lease: Lease) -> Result<Self> {
        let as_turn = system.in_turn(lease.id, lease.asked_by)?.sharing_with(lease.asker);
        Ok(Self { as_turn, workspaces, system, lease })
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reading, TurnRow) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lease = self.lease;
        self.workspaces.read(&self.as_turn, move |op| work(op, held(op, lease)?)).await
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Writing, TurnRow) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let lease = self.lease;
        self.workspaces.write(&self.as_turn, move |op| work(op, held(op, lease)?)).await
    }

    /// What the model is to be shown, and a writer for streaming its answer to the thread's readers.
    pub async fn load(&self) -> Result<(TurnContext, DraftWriter)> {
        let loading =
            self.read(|op, turn| Ok((context::load(op, &turn, Restraints::default())?, turn)));
        let (loaded, turn) = loading.await?;
        Ok((loaded, DraftWriter::new(&self.workspaces, self.system.workspace, &turn)))
    }

    /// What it is to be shown after its server would not take a prompt.
    pub async fn reload(&self, restraints: Restraints) -> Result<TurnContext> {
        self.read(move |op, turn| context::load(op, &turn, restraints)).await
    }

    /// An image's media type and bytes, unless it has been redacted or hidden meanwhile.
    pub async fn image(&self, id: AttachmentId) -> Result<Option<(String, Vec<u8>)>> {
        self.read(move |op, _| match attachments::content(op, id) {
            Ok((file, body)) => Ok(Some((file.media_type, body))),
            Err(Error::NotFound | Error::Hidden(_)) => Ok(None),
            Err(error) => Err(error),
        })
        .await
    }

    /// Keeps the window that a model's server has told of, for later turns.
    pub async fn note_window(&self, model: Endpoint, tokens: u32) -> Result<()> {
        self.workspaces.write(&self.system, move |op| models::note_window(op, &model, tokens)).await
    }

    /// Asked before each model call: whether the turn may still write, and has budget left.
    pub async fn check(&self) -> Result<()> {
        self.read(|op, turn| {
            op.authorize(WriteAction::Record, turn.thread_id)?;
            budgets::check(op, turn.bot_id, turn.authority.principal)
        })
        .await
    }

    /// Counts a model call. It was paid for, so it counts even if the turn has been stopped.
    pub async fn meter(&self, model: &Endpoint, used: Used) -> Result<()> {
        let (id, prices) = (self.lease.id, model.prices);
        let counting = self.workspaces.write(&self.system, move |op| {
            let turn: TurnRow = op.tx.require(id)?;
            let whose = (turn.bot_id, turn.authority.principal, turn.thread_id);
            usage::meter(
                op,
                &op.authorize(WriteAction::MeterUsage, WORKSPACE)?,
                id.into(),
                whose,
                prices,
                used,
            )
        });
        counting.await
    }

    /// Keeps a summary for later turns, unless something was redacted since its messages were read.
    pub async fn keep_summary(&self, body: String, of: &Overflow, read_at: Seq) -> Result<()> {
        let &Overflow { through, scale, .. } = of;
        self.write(move |op, TurnRow { thread_id, .. }| {
            let permit = op.authorize(WriteAction::Record, thread_id)?;
            let here = Scan { thread: Some(thread_id), ..Scan::default() };
            let is_newer = op
                .tx
                .first(SummaryRow::at(thread_id, scale))?
                .is_none_or(|old| old.through < through);
            if is_newer
                && !is_edited_since(op, &here, read_at)
                && !is_redacted_since(op, here, read_at)
            {
                op.with(&permit).put(&SummaryRow { thread_id, scale, through, body })?;
            }
            Ok(())
        })
        .await
    }

    /// Stores what the model asked for, before any of it is done. `first` numbers its first call.
    /// A new `opening` comes with the log's head when it was read, and is not kept past a redaction.
    pub async fn begin_step(
        &self,
        number: usize,
        first: usize,
        Step { said, calls, opaque }: Step,
        opening: Option<(Value, Seq)>,
    ) -> Result<()> {
        self.write(move |op, turn| {
            let words = (!said.trim().is_empty())
                .then(|| Payload::of(EntryKind::Assistant).with("text", said.as_str()));
            let traces =
                calls.iter().zip(first..).map(|(call, number)| trace_of_call(call, number));
            say(op, &turn, &words.into_iter().chain(traces).collect::<Vec<_>>())?;
            let step = TurnStepRow {
                turn_id: turn.id,
                number: number as i64,
                said,
                calls,
                opaque,
                private_sources: Vec::new(),
                heard: Vec::new(),
            };
            let permit = op.authorize(WriteAction::Record, turn.thread_id)?;
            if let Some((body, read_at)) = opening
                && !is_redacted_since(op, Scan::default(), read_at)
            {
                op.with(&permit).put(&TurnOpeningRow { turn_id: turn.id, body })?;
            }
            Ok(op.with(&permit).insert(&step)?)
        })
        .await
    }

    /// Posts the answer and settles the turn, together.
    pub async fn answer(&self, text: String, cut: Option<Cut>, reason: String) -> Result<()> {
        let system = self.system.clone();
        self.write(move |op, turn| {
            let permit = op.authorize(WriteAction::PostMessage, turn.thread_id)?;
            let chat = Chat { text, cut, reply_to: Some(turn.entry_id), ..Chat::default() };
            entries::store(op, &permit, (turn.thread_id, op.caller.cause), chat.into())?;
            let op = op.as_caller(system)?;
            let permit = op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
            turns::settle(&op, &permit, turn, TurnStatus::Completed, &reason).map(drop)
        })
        .await
    }

    /// Settles the turn with no answer, if it is still this node's to settle.
    pub async fn give_up(&self, status: TurnStatus, reason: String) -> Result<()> {
        let lease = self.lease;
        let settling = self.workspaces.write(&self.system, move |op| {
            turns::settle(
                op,
                &op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?,
                held(op, lease)?,
                status,
                &reason,
            )
        });
        match settling.await {
            Ok(_) | Err(Error::Conflict { code: LOST, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
