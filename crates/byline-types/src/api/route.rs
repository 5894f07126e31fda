//! A route as a value. The server mounts it, the OpenAPI document describes it and the client
//! calls it, so the three cannot drift apart.

use std::fmt::Display;
use std::marker::PhantomData;
use std::str::FromStr;

use crate::id::*;
use crate::string_enum;

/// Where a workspace's routes begin, before its slug.
pub const WORKSPACES: &str = "/api/v1/workspaces";

string_enum! {
    pub enum Method {
        Get = "GET",
        Post = "POST",
        Patch = "PATCH",
        Delete = "DELETE",
    }
}

impl Method {
    /// Whether a route's input travels as a JSON body. Otherwise it is the query.
    pub fn has_body(self) -> bool {
        matches!(self, Self::Post | Self::Patch)
    }
}

/// A route with path parameters `P`, a body or query `I`, and an answer `O`.
pub struct Route<P, I, O> {
    pub name: &'static str,
    pub summary: &'static str,
    pub method: Method,
    /// The path below the workspace, with parameters in braces.
    pub path: &'static str,
    /// The status of a successful answer.
    pub status: u16,
    types: PhantomData<fn(P, I) -> O>,
}

impl<P, I, O> Route<P, I, O> {
    pub(super) const fn new(
        name: &'static str,
        summary: &'static str,
        method: Method,
        path: &'static str,
        status: u16,
    ) -> Self {
        Self { name, summary, method, path, status, types: PhantomData }
    }
}

/// The values of a path's parameters, in order.
pub trait PathParams: Sized {
    fn to_segments(&self) -> Vec<String>;
    fn from_segments(segments: &[String]) -> Option<Self>;
}

/// A value that fills one segment of a path.
pub trait Segment: Display + FromStr {}

impl Segment for PrincipalId {}
impl Segment for CredentialId {}
impl Segment for InviteId {}
impl Segment for ThreadId {}
impl Segment for EntryId {}
impl Segment for RunId {}
impl Segment for GrantId {}
impl Segment for GuardrailId {}
impl Segment for ArtifactId {}
impl Segment for ProposalId {}
impl Segment for TurnId {}
impl Segment for SecretId {}
impl Segment for BudgetId {}
impl Segment for RuleRunId {}
impl Segment for ApprovalId {}
impl Segment for AttachmentId {}
impl Segment for String {}

impl PathParams for () {
    fn to_segments(&self) -> Vec<String> {
        Vec::new()
    }

    fn from_segments(_: &[String]) -> Option<Self> {
        Some(())
    }
}

impl<S: Segment> PathParams for S {
    fn to_segments(&self) -> Vec<String> {
        vec![self.to_string()]
    }

    fn from_segments(segments: &[String]) -> Option<Self> {
        segments.first()?.parse().ok()
    }
}

request! {
    /// The input of a route that takes none.
    #[derive(Default)]
    pub struct Nothing {}
}
