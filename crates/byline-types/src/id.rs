//! Ids. Each is 128 bits behind a prefix that says what it names, and sorts by age.

use std::fmt;
use std::str::FromStr;

use crate::invalid::{Invalid, Quoted};
use crate::serde_as_text;

const DIGITS: usize = 32;

fn write_id(f: &mut fmt::Formatter<'_>, prefix: &str, bits: u128) -> fmt::Result {
    let mut digits = [0; DIGITS];
    hex::encode_to_slice(bits.to_be_bytes(), &mut digits).map_err(|_| fmt::Error)?;
    f.write_str(prefix)?;
    f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
}

fn read_id(text: &str, prefix: &str) -> Option<u128> {
    let mut bytes = [0; DIGITS / 2];
    hex::decode_to_slice(text.strip_prefix(prefix)?, &mut bytes).ok()?;
    Some(u128::from_be_bytes(bytes))
}

macro_rules! ids {
    ($($variant:ident($name:ident) = $prefix:literal, $noun:literal;)+) => {
        $(
            #[doc = concat!("The id of ", $noun, ".")]
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $name(u128);

            impl From<u128> for $name {
                fn from(bits: u128) -> Self {
                    Self(bits)
                }
            }

            impl From<$name> for ResourceId {
                fn from(id: $name) -> Self {
                    Self::$variant(id)
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    write_id(f, $prefix, self.0)
                }
            }

            impl fmt::Debug for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    fmt::Display::fmt(self, f)
                }
            }

            impl FromStr for $name {
                type Err = Invalid;

                fn from_str(text: &str) -> Result<Self, Invalid> {
                    let wrong = || format!("{} is not the id of {}", Quoted(text), $noun);
                    read_id(text, $prefix).map(Self).ok_or_else(|| Invalid::input(wrong()))
                }
            }

            serde_as_text!($name, "description": concat!("The id of ", $noun, "."));
        )+

        /// The id of anything.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ResourceId {
            $($variant($name),)+
        }

        impl fmt::Display for ResourceId {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(id) => id.fmt(f),)+
                }
            }
        }

        impl FromStr for ResourceId {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                $(if let Some(bits) = read_id(text, $prefix) {
                    return Ok(Self::$variant($name(bits)));
                })+
                Err(Invalid::input(format!("{} is not an id", Quoted(text))))
            }
        }
    };
}

ids! {
    Principal(PrincipalId) = "prn_", "a member";
    Credential(CredentialId) = "crd_", "a key or another credential";
    Invite(InviteId) = "inv_", "an invite";
    Thread(ThreadId) = "thr_", "a thread";
    Entry(EntryId) = "ent_", "an entry";
    Run(RunId) = "run_", "a run";
    Grant(GrantId) = "grn_", "a grant";
    Model(ModelId) = "mdl_", "a model";
    Turn(TurnId) = "trn_", "a turn or a request";
    Secret(SecretId) = "sec_", "a secret";
    Budget(BudgetId) = "bdg_", "a budget";
    Guardrail(GuardrailId) = "grd_", "a guardrail";
    Artifact(ArtifactId) = "art_", "an artifact";
    Proposal(ProposalId) = "prp_", "a proposal";
    RuleRun(RuleRunId) = "rrn_", "a rule's run";
    Approval(ApprovalId) = "apr_", "an approval";
    Environment(EnvironmentId) = "env_", "an environment";
    Attachment(AttachmentId) = "att_", "an attached file";
    Destination(DestinationId) = "dst_", "a destination";
    Connector(ConnectorId) = "con_", "a connector";
}

serde_as_text!(ResourceId, "description": "An id of any kind.");

/// An entry's place in its workspace's log, counted from 1.
pub type Seq = i64;

impl EntryId {
    const RANDOM_BITS: u32 = 80;

    /// An entry's id carries its `seq`, so that the log needs no index to find an entry by id.
    pub fn new(seq: Seq, random: u128) -> Self {
        let random = random & ((1 << Self::RANDOM_BITS) - 1);
        Self(u128::from(seq.unsigned_abs()) << Self::RANDOM_BITS | random)
    }

    pub fn seq(self) -> Seq {
        (self.0 >> Self::RANDOM_BITS) as Seq
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_reads_back_only_as_its_own_kind() {
        let text = ThreadId::from(7).to_string();
        assert_eq!(text.parse(), Ok(ThreadId::from(7)));
        assert_eq!(text.parse(), Ok(ResourceId::Thread(7.into())));
        assert!(text.parse::<RunId>().is_err());
        assert!(text[..text.len() - 1].parse::<ThreadId>().is_err());
    }

    #[test]
    fn an_entry_id_keeps_its_seq_whatever_the_random_part() {
        assert_eq!(EntryId::new(42, u128::MAX).seq(), 42);
    }
}
