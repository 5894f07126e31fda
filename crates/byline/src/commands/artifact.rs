//! `byline artifact`.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{
    self, ArtifactChange, ArtifactQuery, DiffQuery, NewArtifact, NewEdit, NewProposal, Restore,
    Revert, Version, VersionQuery,
};
use byline_client::id::ArtifactId;

use super::session::{Session, everything, optional};
use super::{conflicts, content, stale_file};
use crate::output::printable;

pub const EXAMPLES: &str = "\
Examples:
  byline artifact create Runbook --file runbook.md
  byline artifact edit Runbook
  byline artifact edit Runbook --propose --rationale 'The port changed'
  byline artifact diff Runbook --from 1
  byline artifact blame Runbook

An ARTIFACT is an id or a name.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the artifacts that you can read
    List {
        #[arg(long)]
        kind: Option<String>,
        /// List the archived ones instead
        #[arg(long)]
        archived: bool,
    },
    /// Create an artifact, and print its id
    Create {
        name: String,
        /// Its content; - is standard input
        #[arg(long, default_value = "-")]
        file: PathBuf,
        /// [default: data for a .json file, and otherwise doc]
        #[arg(long)]
        kind: Option<String>,
        /// Open it only to you and those you grant
        #[arg(long)]
        private: bool,
    },
    /// Print an artifact's content
    Show {
        artifact: String,
        #[arg(long)]
        version: Option<Version>,
    },
    /// Edit an artifact in $EDITOR. Edits that others make meanwhile are kept
    Edit(Editing),
    /// List an artifact's revisions
    Log { artifact: String },
    /// Compare two versions [default: the latest, with the one before]
    Diff {
        artifact: String,
        #[arg(long)]
        from: Option<Version>,
        #[arg(long)]
        to: Option<Version>,
    },
    /// Show who wrote each line, for whom, and who accepted it
    Blame {
        artifact: String,
        #[arg(long)]
        version: Option<Version>,
    },
    /// Bring back an earlier version's content, as a new revision
    Restore { artifact: String, version: Version },
    /// Undo one revision and keep the later ones, as a new revision
    Revert { artifact: String, version: Version },
    /// Rename an artifact, or name its reviewers
    Set {
        artifact: String,
        #[arg(long)]
        name: Option<String>,
        /// Only these people respond to its proposals; give none for any member
        #[arg(long, value_name = "MEMBER", num_args = 0.., value_delimiter = ',')]
        reviewers: Option<Vec<String>>,
    },
    /// Take an artifact out of lists and search, and close it to edits
    Archive { artifact: String },
    /// Bring an archived artifact back
    Unarchive { artifact: String },
}

#[derive(clap::Args)]
pub struct Editing {
    artifact: String,
    /// Take the new content from a file instead; - is standard input
    #[arg(long)]
    file: Option<PathBuf>,
    /// The version that you started from. Without it, a file that would undo a later edit is refused
    #[arg(long, value_name = "VERSION")]
    base: Option<Version>,
    /// Make a proposal, for someone else to accept
    #[arg(long)]
    propose: bool,
    /// Why, for the reviewer
    #[arg(long, requires = "propose")]
    rationale: Option<String>,
    /// Show the change in this thread
    #[arg(long)]
    thread: Option<String>,
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::List { kind, archived } => {
            let query =
                ArtifactQuery { kind, archived: Some(archived), ..ArtifactQuery::default() };
            let none = "There are none. Make one with `byline artifact create NAME --file FILE`.";
            let fields = ["id", "name", "kind", "version", "private", "updatedAt"];
            output.table(&client.all(api::LIST_ARTIFACTS, (), &query).await?, &fields, none)
        }
        Command::Create { name, file, kind, private } => {
            let is_json =
                file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
            let kind = kind.unwrap_or(if is_json { "data" } else { "doc" }.into());
            let content = content::read(&file, content::format_of(session, &kind).await?)?;
            let info = client
                .call(
                    api::CREATE_ARTIFACT,
                    (),
                    &NewArtifact { kind, name, content, private, ..NewArtifact::default() },
                )
                .await?;
            output.show(&info, info.id)
        }
        Command::Show { artifact, version } => {
            let artifact = client
                .call(
                    api::GET_ARTIFACT,
                    session.artifact(&artifact).await?,
                    &VersionQuery { version },
                )
                .await?;
            output.document(
                &artifact,
                &content::format_of(session, &artifact.info.kind).await?.display(&artifact.content),
            )
        }
        Command::Edit(editing) => edit(editing, session).await,
        Command::Log { artifact } => {
            let revisions = client
                .all(api::LIST_REVISIONS, session.artifact(&artifact).await?, &everything())
                .await?;
            session
                .table(
                    &revisions,
                    &[
                        "version",
                        "ts",
                        "authorId",
                        "actingFor",
                        "acceptedBy",
                        "proposalId",
                        "restoredFrom",
                        "reverts",
                    ],
                    "",
                )
                .await
        }
        Command::Diff { artifact, from, to } => {
            let diff = client
                .call(api::GET_DIFF, session.artifact(&artifact).await?, &DiffQuery { from, to })
                .await?;
            output.document(&diff, &diff.diff)
        }
        Command::Blame { artifact, version } => {
            blame(session, session.artifact(&artifact).await?, version).await
        }
        Command::Restore { artifact, version } => {
            let head = client
                .call(
                    api::GET_ARTIFACT,
                    session.artifact(&artifact).await?,
                    &VersionQuery::default(),
                )
                .await?
                .info;
            let info = client
                .call(
                    api::RESTORE_ARTIFACT,
                    head.id,
                    &Restore { version, base_version: head.version },
                )
                .await?;
            output.show(
                &info,
                format!("Version {} has the content of version {version}.", info.version),
            )
        }
        Command::Revert { artifact, version } => {
            let (id, revert) = (session.artifact(&artifact).await?, Revert { version });
            let info = client
                .call(api::REVERT_ARTIFACT, id, &revert)
                .await
                .map_err(conflicts::explained)?;
            output.show(
                &info,
                format!("Version {} is without the change of version {version}.", info.version),
            )
        }
        Command::Set { artifact, name, reviewers } => {
            let mut reviewer_ids = reviewers.as_ref().map(|_| Vec::new());
            for reviewer in reviewers.iter().flatten() {
                reviewer_ids.get_or_insert_default().push(session.grantee(reviewer).await?);
            }
            let info = client
                .call(
                    api::CHANGE_ARTIFACT,
                    session.artifact(&artifact).await?,
                    &ArtifactChange { name, reviewer_ids },
                )
                .await?;
            output.show(&info, format!("Changed {}.", info.name))
        }
        Command::Archive { artifact } => output.show(
            &client.get(api::ARCHIVE_ARTIFACT, session.artifact(&artifact).await?).await?,
            "Archived it.",
        ),
        Command::Unarchive { artifact } => output.show(
            &client.get(api::UNARCHIVE_ARTIFACT, session.artifact(&artifact).await?).await?,
            "Brought it back.",
        ),
    }
}

async fn edit(editing: Editing, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let id = session.artifact(&editing.artifact).await?;
    let thread_id = optional(&editing.thread, async |thread| session.thread(thread).await).await?;
    let base = client.call(api::GET_ARTIFACT, id, &VersionQuery { version: editing.base }).await?;
    let (base_version, format) =
        (base.info.version, content::format_of(session, &base.info.kind).await?);
    let given = editing.file.map(|file| content::read(&file, format)).transpose()?;
    if let Some(given) = given.as_ref().filter(|_| editing.base.is_none()) {
        let mut revisions = client.all(api::LIST_REVISIONS, id, &everything()).await?;
        revisions.retain(|revision| revision.version <= base_version);
        let versions: Vec<_> = revisions
            .iter()
            .map(|one| stale_file::Saved {
                version: one.version,
                author: one.author_id,
                amender: one.accepted_by.filter(|_| one.amended),
            })
            .collect();
        let text_of = async |version| {
            let query = VersionQuery { version: Some(version) };
            Ok(format.display(&client.call(api::GET_ARTIFACT, id, &query).await?.content))
        };
        stale_file::check(session, &format.display(given), &versions, text_of).await?;
    }

    let saved = content::revise((format, base.content), given, async |content| {
        let content = Some(content);
        if editing.propose {
            let (artifact_id, base_version, rationale) =
                (Some(id), Some(base_version), editing.rationale);
            let new = NewProposal {
                artifact_id,
                base_version,
                rationale,
                thread_id,
                content,
                ..NewProposal::default()
            };
            let proposal = client.call(api::CREATE_PROPOSAL, (), &new).await?;
            return Ok(output.show(&proposal, proposal.id));
        }
        let info = client
            .call(
                api::EDIT_ARTIFACT,
                id,
                &NewEdit { base_version, thread_id, content, ..NewEdit::default() },
            )
            .await?;
        Ok(output.show(&info, format!("{} is at version {}.", info.name, info.version)))
    });
    saved.await?.unwrap_or_else(|| output.done("Nothing was changed."))
}

async fn blame(session: &Session, id: ArtifactId, version: Option<Version>) -> Result<()> {
    let spans = session.client.call(api::GET_BLAME, id, &VersionQuery { version }).await?.items;
    if session.output.json {
        return session.output.table(&spans, &[], "");
    }
    let mut credits = Vec::new();
    for revision in spans.iter().map(|span| &span.revision) {
        let mut credit =
            format!("v{} {}", revision.version, session.who(revision.author_id).await?.name);
        let accepted_by = revision.accepted_by.filter(|person| *person != revision.author_id);
        for (word, id) in [(" for", revision.acting_for), (", accepted by", accepted_by)] {
            if let Some(id) = id {
                credit += &format!("{word} {}", session.who(id).await?.name);
            }
        }
        credits.push(credit);
    }
    let width = credits.iter().map(|credit| credit.chars().count()).max().unwrap_or(0);
    for (span, credit) in spans.iter().zip(credits) {
        for (line, number) in span.lines.iter().zip(span.line..) {
            session.output.line(format!("{credit:width$} {number:>5} │ {}", printable(line)))?;
        }
    }
    Ok(())
}
