//! A permit writes only what it was given for.

use std::sync::Arc;

use byline_access::{
    Actor, Cascade, Gate, Proof, Question, Resource, SystemAuthority, ThreadFacts, WriteAction,
    WritePermit, subject_of,
};
use byline_core::authority::Authority;
use byline_core::batch::NewEntry;
use byline_store::tables::{LikenessRow, SummaryRow};
use byline_store::{Clock, Database, Placement, Query, Store, StoreError, WorkspaceKey, Writer};
use byline_types::api::{PrincipalKind, Role, RunStatus};
use byline_types::entry::{Chat, Fact, Handover};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Write = fn(&Writer) -> Result<(), StoreError>;

fn owner() -> Actor {
    let (kind, role) = (PrincipalKind::Person, Some(Role::Owner));
    Actor { id: 7.into(), name: "ada".into(), kind, role, keeper: None, rule: None }
}

/// A permit for thread 1.
fn permit(workspace: WorkspaceKey, proof: Proof, action: WriteAction) -> Outcome<WritePermit> {
    let thread = Resource::Thread(ThreadFacts {
        id: 1.into(),
        ancestors: Vec::new(),
        title: "Launch".into(),
        private: false,
        archived: false,
        creator: owner().id,
        members: Vec::new(),
        environment: None,
        grant: None,
    });
    let subject = Arc::new(subject_of(workspace, proof, None)?);
    Ok(Gate::new()?.authorize(&subject, Question::new(action, &thread))?)
}

fn append(writer: &Writer, thread: u128, new: impl Into<NewEntry>) -> Result<(), StoreError> {
    let placement = Placement { thread: Some(thread.into()), ..Placement::default() };
    writer.append(placement, new.into()).map(drop)
}

fn summary(thread: u128) -> SummaryRow {
    SummaryRow { thread_id: thread.into(), scale: 14, through: 1, body: String::new() }
}

fn handover() -> Chat {
    let status = RunStatus::Completed;
    let handover = Handover { child_thread_id: 2.into(), run_id: 1.into(), status };
    Chat { handover: Some(handover), ..Chat::default() }
}

#[tokio::test]
async fn a_write_is_stored_only_with_a_permit_that_fits_it() -> Outcome {
    let folder = tempfile::tempdir()?;
    let store = Store::open(Database::Sqlite(folder.path().join("db")), Clock::default()).await?;
    let system = SystemAuthority::take().ok_or("taken")?;
    let here = store.ensure_workspace(&system, "here").await?;
    let there = store.ensure_workspace(&system, "there").await?;
    let cookie = || Proof::Session { id: 1.into(), person: owner() };
    let post = permit(here, cookie(), WriteAction::PostMessage)?;
    let record = permit(here, cookie(), WriteAction::Record)?;
    let redact = permit(here, cookie(), WriteAction::Redact)?;
    let cascade = redact.cascade(Cascade::Redacted)?;
    let foreign = permit(there, cookie(), WriteAction::PostMessage)?;
    let supposed = Proof::Hypothetical {
        actor: owner(),
        authority: Authority::whole(owner().id),
        asked_in: None,
    };
    let supposed = permit(here, supposed, WriteAction::PostMessage)?;

    let (unnamed, elsewhere) = (Some("does not name it"), Some("another resource"));
    let likeness: Write = |w| w.put(&LikenessRow { likeness: "a".into(), principal_id: 7.into() });
    let all_summaries: Write = |w| w.delete_all(Query::<SummaryRow>::every()).map(drop);
    let cases: [(&WritePermit, Write, Option<&str>); 17] = [
        (&post, |w| append(w, 1, Chat::default()), None),
        (&post, |w| append(w, 2, Chat::default()), elsewhere),
        (&post, |w| append(w, 1, Fact::ThreadResolved), unnamed),
        (&post, |w| append(w, 1, handover()), unnamed),
        (&post, likeness, unnamed),
        (&post, |w| w.clear_index(), unnamed),
        (&foreign, |w| append(w, 1, Chat::default()), Some("another workspace")),
        (&supposed, |w| append(w, 1, Chat::default()), Some("not the caller")),
        (&record, |w| append(w, 1, Chat::default()), unnamed),
        (&record, |w| w.insert(&summary(1)), None),
        (&record, |w| w.insert(&summary(2)), elsewhere),
        (&record, |w| w.put(&summary(2)), elsewhere),
        (&record, |w| w.delete(&summary(2)), elsewhere),
        (&record, all_summaries, Some("one resource")),
        (&redact, all_summaries, unnamed),
        (&cascade, all_summaries, None),
        (&cascade, |w| append(w, 1, Fact::ThreadResolved), unnamed),
    ];
    for (number, (permit, write, refusal)) in cases.into_iter().enumerate() {
        let permit = permit.clone();
        match (store.write(here, None, move |tx| write(&tx.writer(&permit))).await, refusal) {
            (Ok(()), None) => {}
            (Err(StoreError::Unpermitted(error)), Some(why)) if error.to_string().contains(why) => {
            }
            (outcome, _) => panic!("case {number} came to {outcome:?}"),
        }
    }
    assert_eq!(store.read(here, Default::default(), |tx| Ok::<_, StoreError>(tx.head())).await?, 1);
    assert!(post.cascade(Cascade::MemberRemoved).is_err());
    Ok(())
}
