//! Bots. A hosted one has a model, and Byline runs it. An outside one has keys.

use super::{Member, Nothing, Page, Paging, Role, Tool};
use crate::id::{ArtifactId, PrincipalId, ThreadId};
use crate::{WritePolicy, string_enum};

string_enum! {
    /// When a bot speaks. Every bot answers a mention.
    #[derive(Default)]
    pub open enum Trigger {
        #[default]
        Mention = "mention",
        /// It answers each message that a person writes.
        Always = "always",
        /// After a mention, it keeps answering that person until they address someone else.
        Follow = "follow",
        /// After a pause, a model decides whether it has something to add. It then has no tools.
        Ambient = "ambient",
    }
}

answer! {
    pub struct Bot {
        #[serde(flatten)]
        pub member: Member,
        /// A hosted bot's model. It acts for whoever asks, while an outside bot acts as itself.
        pub model: Option<String>,
        pub instructions: String,
        pub trigger: Trigger,
        /// Where its trigger applies. Elsewhere it answers only mentions. Empty means everywhere.
        pub thread_ids: Vec<ThreadId>,
        /// The model that decides whether an ambient bot speaks, if not its own.
        pub ambient_model: Option<String>,
        pub pause_seconds: u32,
        pub write_policy: WritePolicy,
        pub tools: Vec<Tool>,
        #[serde(default)]
        pub connectors: Vec<String>,
        /// The documents that it has in view, as far as the caller may read them.
        #[serde(default)]
        pub artifact_ids: Vec<ArtifactId>,
        #[serde(default)]
        pub max_steps: u32,
    }
}

/// Declares a request that holds a bot's settings beside its own fields.
macro_rules! with_settings {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        request! {
            $(#[$meta])*
            #[derive(Default)]
            pub struct $name {
                $($fields)*
                /// A model's name. A bot that is made without one is an outside bot, for good.
                pub model: Option<String>,
                pub instructions: Option<String>,
                pub trigger: Option<Trigger>,
                pub thread_ids: Option<Vec<ThreadId>>,
                pub ambient_model: Option<String>,
                /// How long a thread must be quiet before an ambient bot considers it. 10 by default.
                pub pause_seconds: Option<u32>,
                pub write_policy: Option<WritePolicy>,
                /// All of them, by default.
                pub tools: Option<Vec<String>>,
                /// The connectors whose tools it has, which only an admin gives. An outside bot's are
                /// those that the hosted bots that it asks may use for it.
                pub connectors: Option<Vec<String>>,
                /// Documents that a hosted bot has in view, in every thread whose readers may read them.
                pub artifact_ids: Option<Vec<ArtifactId>>,
                /// How often a turn may ask the model. The last time, it must answer. 16 by default.
                pub max_steps: Option<u32>,
            }
        }
    };
}

with_settings! {
    pub struct NewBot {
        pub name: String,
        /// An outside bot's role: `viewer` or `member`, the default.
        pub role: Option<Role>,
    }
}

with_settings! {
    /// What is left out stays as it is.
    pub struct BotChange {}
}

impl From<NewBot> for BotChange {
    fn from(new: NewBot) -> Self {
        Self {
            model: new.model,
            instructions: new.instructions,
            trigger: new.trigger,
            thread_ids: new.thread_ids,
            ambient_model: new.ambient_model,
            pause_seconds: new.pause_seconds,
            write_policy: new.write_policy,
            tools: new.tools,
            connectors: new.connectors,
            artifact_ids: new.artifact_ids,
            max_steps: new.max_steps,
        }
    }
}

impl BotChange {
    /// A new bot with these settings.
    pub fn named(self, name: String) -> NewBot {
        NewBot {
            name,
            role: None,
            model: self.model,
            instructions: self.instructions,
            trigger: self.trigger,
            thread_ids: self.thread_ids,
            ambient_model: self.ambient_model,
            pause_seconds: self.pause_seconds,
            write_policy: self.write_policy,
            tools: self.tools,
            connectors: self.connectors,
            artifact_ids: self.artifact_ids,
            max_steps: self.max_steps,
        }
    }
}

request! {
    pub struct BotTransfer {
        pub keeper_id: PrincipalId,
    }
}

routes! {
    /// Makes a bot.
    CREATE_BOT: Post "/bots", ((), NewBot) -> 201 Bot;
    /// Lists the bots.
    LIST_BOTS: Get "/bots", ((), Paging) -> 200 Page<Bot>;
    /// Shows a bot.
    GET_BOT: Get "/bots/{id}", (PrincipalId, Nothing) -> 200 Bot;
    /// Changes a bot's settings.
    CHANGE_BOT: Patch "/bots/{id}", (PrincipalId, BotChange) -> 200 Bot;
    /// Gives an outside bot to a new keeper, and ends its keys and grants.
    TRANSFER_BOT: Post "/bots/{id}/transfer", (PrincipalId, BotTransfer) -> 200 Bot;
}
