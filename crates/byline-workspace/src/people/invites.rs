//! Invites: for a number of uses, expiring, and good only while their maker could still make them.

use byline_access::{Question, ReadAction, Resource, WriteAction, WritePermit};
use byline_core::authority::Authority;
use byline_store::Tx;
use byline_store::tables::InviteRow;
use byline_types::api::{Invite, NewInvite, Nothing, Page, Paging, Role};
use byline_types::entry::Fact;
use byline_types::id::InviteId;
use byline_types::limits;
use byline_types::time::DAY;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::{self, Token, fresh_id};
use crate::kernel::{Error, Reading, Result, Writing, identity};

pub(crate) const NOT_VALID: Error =
    Error::Unauthenticated("this invite is unknown, used, revoked or expired; ask for a new one");

fn question(role: Role) -> Question<'static, WriteAction> {
    Question { role: Some(role), ..Question::new(WriteAction::Invite, &Resource::Workspace) }
}

pub fn create(op: &Writing, (): (), new: NewInvite) -> Result<Invite> {
    let permit = op.ask(question(new.role))?;
    op.check_future(new.expires_at)?;
    let uses_left = checked_uses(&new)?;
    let token = Token::for_invite();
    let row = InviteRow {
        id: fresh_id(),
        hash: token.hash,
        role: new.role,
        created_by: op.author(),
        made_with: op.subject.authority().key,
        expires_at: new.expires_at.unwrap_or(op.now() + 7 * DAY),
        uses_left,
    };
    op.with(&permit).insert(&row)?;
    let (role, expires_at, uses) = (row.role, row.expires_at, new.uses);
    op.log(&permit, row.id, Fact::InviteCreated { role, expires_at, uses })?;

    let invite = show(row);
    op.repeat_as(&invite)?;
    // The code is in the fragment, which a browser sends to no server and no log.
    let url = format!("{}/join#{}", op.home(), token.secret);
    Ok(Invite { code: Some(token.secret), url: Some(url), ..invite })
}

/// A link that many hold is soon passed on, so it makes no admins.
fn checked_uses(new: &NewInvite) -> Result<u32> {
    match new.uses.unwrap_or(1) {
        2.. if new.role >= Role::Admin => {
            Err(Error::invalid("an invite for many makes only viewers or members"))
        }
        uses @ 1..=limits::INVITE_USES => Ok(uses),
        _ => Err(Error::invalid(format!("uses must be from 1 to {}", limits::INVITE_USES))),
    }
}

pub(crate) fn use_once(op: &Writing, permit: &WritePermit, invite: &InviteRow) -> Result<()> {
    Ok(match invite.uses_left {
        ..=1 => op.with(permit).delete(invite),
        left => op.with(permit).put(&InviteRow { uses_left: left - 1, ..invite.clone() }),
    }?)
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Invite>> {
    op.authorize(ReadAction::ReadAudit, WORKSPACE)?;
    op.page(InviteRow::open(op.now()), &paging, |row| Ok(is_backed(op, &row)?.then(|| show(row))))
}

pub fn revoke(op: &Writing, id: InviteId, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::Invite, WORKSPACE)?;
    end(op, &permit, &op.find(id)?)
}

pub(crate) fn end(op: &Writing, permit: &WritePermit, invite: &InviteRow) -> Result<()> {
    op.with(permit).delete(invite)?;
    op.log(permit, invite.id, Fact::InviteRevoked).map(drop)
}

/// The open invite that has this code.
pub(crate) fn offered(tx: &Tx, code: &str) -> Result<InviteRow> {
    let invite = tx.first(InviteRow::hashed(token::hash(code.trim())))?;
    invite.filter(|invite| invite.expires_at > tx.now()).ok_or(NOT_VALID)
}

/// An invite dies with its maker's right to make it: by demotion, or by the expiry of their key.
pub(crate) fn is_backed(op: &Reading, invite: &InviteRow) -> Result<bool> {
    if invite.created_by == identity::system_agent(op.tx)?.id {
        return Ok(true);
    }
    let authority = Authority { key: invite.made_with, ..Authority::whole(invite.created_by) };
    Ok(op.would_refuse(&authority, question(invite.role))?.is_none())
}

pub(crate) fn show(row: InviteRow) -> Invite {
    let InviteRow { id, role, created_by, expires_at, uses_left, .. } = row;
    Invite { id, role, created_by, expires_at, uses_left, code: None, url: None }
}
