//! The HTTP API: what each route takes and answers, a module for each noun.
//!
//! Requests refuse unknown fields and answers tolerate them, so that both can grow.

/// Declares the body or query of a request.
macro_rules! request {
    ($($item:item)+) => {$(
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )+};
}

/// Declares the body of an answer.
macro_rules! answer {
    ($($item:item)+) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )+};
}

/// Declares routes under a workspace: `NAME: METHOD path, (Path, Input) -> status Output;`.
macro_rules! routes {
    ($(#[doc = $summary:literal] $name:ident:
        $method:ident $path:literal, ($params:ty, $input:ty) -> $status:literal $output:ty;
    )+) => {$(
        #[doc = $summary]
        pub const $name: $crate::api::Route<$params, $input, $output> = $crate::api::Route::new(
            stringify!($name),
            $summary,
            $crate::api::Method::$method,
            $path,
            $status,
        );
    )+};
}

mod access;
mod activity;
mod approval;
mod artifact;
mod attachment;
mod audit;
mod bot;
mod call;
mod connector;
mod destination;
mod environment;
mod feedback;
mod grant;
mod group;
mod inbox;
mod key;
mod kind;
mod member;
mod message;
mod model;
mod page;
mod presence;
mod problem;
mod proposal;
mod push;
mod redaction;
mod render;
mod route;
mod rule;
mod run;
mod search;
mod secret;
mod session;
mod sso;
mod thread;
mod tool;
mod turn;
mod usage;
mod why;

pub use self::{
    access::*, activity::*, approval::*, artifact::*, attachment::*, audit::*, bot::*, call::*,
    connector::*, destination::*, environment::*, feedback::*, grant::*, group::*, inbox::*,
    key::*, kind::*, member::*, message::*, model::*, page::*, presence::*, problem::*,
    proposal::*, push::*, redaction::*, render::*, route::*, rule::*, run::*, search::*, secret::*,
    session::*, sso::*, thread::*, tool::*, turn::*, usage::*, why::*,
};
