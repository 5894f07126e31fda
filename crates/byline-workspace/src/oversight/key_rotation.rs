//! All that a workspace keeps sealed: whether the key opens it, sealing it under a new key, and
//! giving up what no key opens.

use byline_access::{WriteAction, WritePermit};
use byline_store::tables::{
    ConnectionRow, ConnectorRow, DestinationRow, ForwardingRow, ModelRow, PushDeviceRow,
    PushKeyRow, RuleRow, SecretRow,
};
use byline_store::{Query, Record};
use byline_types::entry::Fact;
use byline_types::id::ResourceId;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Result, Vault, Writing};

#[derive(Clone, Copy)]
pub(crate) enum Pass<'v> {
    Check,
    /// What is already under the new key is left alone, so an interrupted rotation can be run again.
    Reseal(&'v Vault),
    Forget,
}

trait Sealed: Record {
    /// The id that its value is sealed under, and that value.
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)>;
    fn describe(&self) -> String;
    /// What is left of it without that value, if it is of any use.
    fn emptied(&self) -> Option<Self> {
        None
    }
}

impl Sealed for SecretRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.id.into(), &mut self.sealed))
    }

    fn describe(&self) -> String {
        format!(
            "the {} secret {}",
            if self.holder_id.is_some() { "personal" } else { "shared" },
            self.name
        )
    }
}

impl Sealed for ModelRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.id.into(), self.sealed_key.as_mut()?))
    }

    fn describe(&self) -> String {
        format!("the key of model {}", self.name)
    }

    fn emptied(&self) -> Option<Self> {
        Some(Self { sealed_key: None, last_test: None, ..self.clone() })
    }
}

impl Sealed for RuleRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.id.into(), self.sealed_secret.as_mut()?))
    }

    fn describe(&self) -> String {
        format!("the webhook secret of rule {}", self.folded_name)
    }

    fn emptied(&self) -> Option<Self> {
        Some(Self { sealed_secret: None, ..self.clone() })
    }
}

impl Sealed for DestinationRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.id.into(), &mut self.sealed))
    }

    fn describe(&self) -> String {
        format!("the destination {}", self.name)
    }
}

impl Sealed for ConnectorRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.id.into(), self.sealed.as_mut()?))
    }

    fn describe(&self) -> String {
        format!("the address and the secret of connector {}", self.name)
    }

    fn emptied(&self) -> Option<Self> {
        Some(Self { sealed: None, ..self.clone() })
    }
}

impl Sealed for ConnectionRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.person_id.into(), &mut self.sealed))
    }

    fn describe(&self) -> String {
        "a person's tokens for a connector".into()
    }
}

impl Sealed for ForwardingRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.person_id.into(), &mut self.sealed))
    }

    fn describe(&self) -> String {
        format!("an inbox's forwarding to {}", self.origin)
    }
}

impl Sealed for PushKeyRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.person_id.into(), &mut self.sealed))
    }

    fn describe(&self) -> String {
        "the key that signs a person's notifications".into()
    }
}

impl Sealed for PushDeviceRow {
    fn sealed(&mut self) -> Option<(ResourceId, &mut Vec<u8>)> {
        Some((self.person_id.into(), &mut self.sealed))
    }

    fn describe(&self) -> String {
        format!("a browser's notifications through {}", self.origin)
    }
}

/// Gives, in words, the values that no key opens.
pub(crate) fn go_through(op: &Writing, pass: Pass) -> Result<Vec<String>> {
    let permit = op.authorize(WriteAction::RotateKey, WORKSPACE)?;
    let lost = [
        table::<SecretRow>(op, &permit, pass)?,
        table::<ModelRow>(op, &permit, pass)?,
        table::<RuleRow>(op, &permit, pass)?,
        table::<DestinationRow>(op, &permit, pass)?,
        table::<ConnectorRow>(op, &permit, pass)?,
        table::<ConnectionRow>(op, &permit, pass)?,
        table::<ForwardingRow>(op, &permit, pass)?,
        table::<PushKeyRow>(op, &permit, pass)?,
        table::<PushDeviceRow>(op, &permit, pass)?,
    ]
    .concat();
    let fact = match pass {
        Pass::Reseal(_) => Some(Fact::KeyRotated),
        Pass::Forget if !lost.is_empty() => Some(Fact::SecretsForgotten { count: lost.len() }),
        Pass::Forget | Pass::Check => None,
    };
    fact.map(|fact| op.log_at(&permit, None, None, fact)).transpose()?;
    Ok(lost)
}

fn table<R: Sealed>(op: &Writing, permit: &WritePermit, pass: Pass) -> Result<Vec<String>> {
    let mut lost = Vec::new();
    for mut row in op.tx.all(Query::<R>::every())? {
        let Some((id, value)) = row.sealed() else { continue };
        match (op.shared.vault.open(id, value), pass) {
            (Some(secret), Pass::Reseal(new)) => {
                *value = new.seal(id, &secret)?;
                op.with(permit).put(&row)?;
            }
            (Some(_), _) => {}
            (None, Pass::Reseal(new)) if new.open(id, value).is_some() => {}
            (None, Pass::Reseal(_) | Pass::Check) => lost.push(row.describe()),
            (None, Pass::Forget) => {
                lost.push(row.describe());
                match row.emptied() {
                    Some(rest) => op.with(permit).put(&rest)?,
                    None => op.with(permit).delete(&row)?,
                }
            }
        }
    }
    Ok(lost)
}
