//! Display names and pictures. They are shown beside a handle, and never stand in for it.

use std::sync::Arc;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::{media, name};
use byline_store::tables::{PictureRow, PrincipalRow};
use byline_types::api::{Member, Nothing, ProfileChange};
use byline_types::entry::Fact;
use byline_types::id::PrincipalId;
use sha2::{Digest, Sha256};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::members;

pub fn change(op: &Writing, id: PrincipalId, change: ProfileChange) -> Result<Member> {
    let (row, permit) = (members::present(op, id)?, op.authorize(WriteAction::ChangeProfile, id)?);
    let display_name = name::display(&op.own_mask()?.apply(&change.display_name))?;
    save(op, &permit, PrincipalRow { display_name, ..row })
}

pub fn set_picture(op: &Writing, id: PrincipalId, body: Arc<[u8]>) -> Result<Member> {
    let (row, permit) = (members::present(op, id)?, op.authorize(WriteAction::ChangeProfile, id)?);
    let not_one = || Error::invalid("a picture must be a PNG, JPEG, GIF or WebP file");
    let media_type = media::image_type(&body).ok_or_else(not_one)?.into();
    op.with(&permit).put(&PictureRow { principal_id: id, media_type, body: body.to_vec() })?;
    let picture = Some(hex::encode(&Sha256::digest(&body)[..8]));
    save(op, &permit, PrincipalRow { picture, ..row })
}

pub fn remove_picture(op: &Writing, id: PrincipalId, _: Nothing) -> Result<Member> {
    let (row, permit) = (members::present(op, id)?, op.authorize(WriteAction::ChangeProfile, id)?);
    erase_picture(op, &permit, id)?;
    save(op, &permit, PrincipalRow { picture: None, ..row })
}

pub(crate) fn erase_picture(op: &Writing, permit: &WritePermit, id: PrincipalId) -> Result<()> {
    Ok(op.tx.get::<PictureRow>(id)?.map_or(Ok(()), |row| op.with(permit).delete(&row))?)
}

/// Its media type, and its bytes.
pub fn picture(op: &Reading, id: PrincipalId) -> Result<(String, Vec<u8>)> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    op.find(id).map(|row: PictureRow| (row.media_type, row.body))
}

fn save(op: &Writing, permit: &WritePermit, row: PrincipalRow) -> Result<Member> {
    if op.tx.require::<PrincipalRow>(row.id)? != row {
        op.with(permit).put(&row)?;
        let (display_name, picture) = (row.display_name.clone(), row.picture.clone());
        op.log(permit, row.id, Fact::ProfileChanged { display_name, picture })?;
    }
    members::show(op, row)
}
