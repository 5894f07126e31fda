//! The typed client for Byline's HTTP API.
//!
//! Each route is a constant in [`api`] that carries the types of its path, input and answer.
//!
//! ```no_run
//! use byline_client::{Client, Payload, api};
//!
//! # async fn example() -> Result<(), byline_client::Error> {
//! let client = Client::new("http://127.0.0.1:7420", "main", "byl_…")?;
//! let new = api::NewThread { title: "Launch".into(), ..Default::default() };
//! let thread = client.call(api::CREATE_THREAD, (), &new).await?;
//! client.append(thread.id, vec![Payload::chat("Hello")]).await?;
//! # Ok(())
//! # }
//! ```
//!
//! # Stability
//!
//! A program written against one release keeps working with later ones, if it lets types grow:
//! build requests with `..Default::default()` where they have it, and give each `match` on a kind
//! or status a wildcard arm.

mod client;
mod error;
mod follow;
pub mod kind;
mod messages;
mod pages;

pub use byline_types::WritePolicy;
pub use byline_types::entry::{
    Attribution, Chat, Cut, Entry, Envelope, Fact, Handover, Payload, SharedAnswer, Stamp, Via,
    ViaKind,
};
pub use byline_types::{Timestamp, api, id};
pub use client::Client;
pub use error::Error;
pub use follow::Follower;
