//! Calls a language model, in any of the three wire formats.

mod anthropic;
mod chat;
mod chat_calls;
mod content;
mod fault;
mod repairs;
mod responses;
mod streaming;
pub(crate) mod transport;
mod trial;
mod usage;
pub(crate) mod window;

pub(crate) use self::content::{Answer, Image, Message, Prompt};
pub(crate) use self::fault::{Cause, Fault};
pub(crate) use self::streaming::{set_effort, stream};
pub use self::trial::test;
pub(crate) use self::usage::Meter;
