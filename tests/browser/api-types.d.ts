// Generated from the OpenAPI document by `npm run api-types`. Do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    /** @description A person, a bot or the system agent. */
    Member: {
      /** @description The id of a member. */
      id: string;
      /** @description Their handle, which nobody else can imitate. */
      name: string;
      /** @description Of their own choosing, so it is never shown without `name`. */
      displayName?: string | null;
      /** @description Set if they have a picture, and another with each new one. */
      picture?: string | null;
      kind: components["schemas"]["PrincipalKind"];
      /** @description The role in force. The system agent and hosted bots have none. */
      role?: components["schemas"]["Role"] | null;
      /** @description Who issues an outside bot's keys. Such a bot always acts as itself. */
      keeperId?: string | null;
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      removedAt?: string | null;
      /**
       * Format: date-time
       * @description They keep their role and all that is theirs, and can use none of it.
       */
      suspendedAt?: string | null;
    };
    /**
     * @description - `application`: Whom configured rules are checked as. It is no member, and authors nothing.
     *     - `group`: It stands for its members, and authors nothing.
     * @enum {string}
     */
    PrincipalKind: "person" | "bot" | "rule" | "system" | "application" | "group";
    /**
     * @description Each role adds to the one before it.
     * @enum {string}
     */
    Role: "viewer" | "member" | "admin" | "owner";
    Join: {
      code: string;
      name: string;
      /** @description At least 8 characters. */
      password: string;
    };
    SignIn: {
      name: string;
      password: string;
    };
    PasswordChange: {
      /** @description The present password. */
      current: string;
      password: string;
    };
    Invite: {
      /** @description The id of an invite. */
      id: string;
      role: components["schemas"]["Role"];
      /** @description The id of a member. */
      createdBy: string;
      /** Format: date-time */
      expiresAt: string;
      /**
       * Format: uint32
       * @description How many more people can join with it.
       * @default 0
       */
      usesLeft: number;
      /** @description Shown once, when the invite is made. */
      code?: string | null;
      /** @description A link that holds the code. Shown once. */
      url?: string | null;
    };
    NewInvite: {
      /** @default member */
      role: components["schemas"]["Role"];
      /**
       * Format: date-time
       * @description In a week, by default.
       */
      expiresAt?: string | null;
      /**
       * Format: uint32
       * @description How many people can join with it: one by default, and up to 1000 viewers or members.
       */
      uses?: number | null;
    };
    /** @description One page of a list. */
    InvitePage: {
      items: components["schemas"]["Invite"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description One page of a list. */
    MemberPage: {
      items: components["schemas"]["Member"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    MemberChange: {
      role: components["schemas"]["Role"];
    };
    /** @description What ends or changes hands when a member is removed or demoted, or a key is revoked. */
    Holdings: {
      /** @description Their keys, and those of the bots that they keep. These always end. */
      keys: components["schemas"]["Key"][];
      /** @description Their open invites. These always end. */
      invites: components["schemas"]["Invite"][];
      /** @description Their unfinished runs, and those of their bots. These always end. */
      runs: components["schemas"]["Run"][];
      /** @description The outside bots that they keep. These are handed on, or else removed. */
      bots: components["schemas"]["Member"][];
      /** @description Their grants on private things. These always end. */
      grants: components["schemas"]["Grant"][];
      /** @description Their pending proposals. These are withdrawn. */
      proposals: string[];
      /** @description The artifacts that name them as a reviewer. That place is handed on, or else dropped. */
      reviews: string[];
      /** @description Their personal secrets. These are erased, and never handed on. */
      secrets: string[];
      /**
       * @description The connectors that they have connected an account to. Its tokens are erased.
       * @default []
       */
      connections: string[];
      /** @description The unsettled turns that they asked for or were asked for. These are stopped. */
      turns: string[];
      /**
       * @description Those of `reviews` that `transferTo` cannot edit, and so is not given.
       * @default []
       */
      reviewsNotHandedOn: string[];
      /**
       * @description Those of `reviews` that are left with no reviewer. The admins who can edit them decide.
       * @default []
       */
      reviewsForAdmins: string[];
      /**
       * @description The private things of which they are the last editor.
       * @default []
       */
      lastEditorOf: components["schemas"]["Succession"][];
      /**
       * @description The approvals that wait for them alone. The admins who can post there decide them.
       * @default []
       */
      approvals: string[];
      /**
       * @description The rules whose failures they are told of. Every admin is told instead.
       * @default []
       */
      rules: string[];
      /**
       * @description The rules that name them as an approver. Those need another name.
       * @default []
       */
      approverIn: string[];
      /**
       * @description The groups that they are in or manage. They leave these.
       * @default []
       */
      groups: string[];
    };
    Key: {
      /** @description The id of a key or another credential. */
      id: string;
      name: string;
      /** @description The id of a member. */
      holderId: string;
      scope: components["schemas"]["KeyScope"];
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      expiresAt?: string | null;
      /** @description The secret, `byl_…`. Shown once, when the key is made. */
      key?: string | null;
    };
    /** @description What a key is limited to. By default it has all its holder's rights. */
    KeyScope: {
      /** @default false */
      readOnly: boolean;
      /** @description Only these threads and their children, and nothing else in the workspace. */
      threadIds?: string[] | null;
    };
    Run: {
      /** @description The id of a run. */
      id: string;
      kind: components["schemas"]["RunKind"];
      status: components["schemas"]["RunStatus"];
      /** @description The id of a thread. */
      threadId: string;
      /** @description The id of a thread. */
      parentThreadId: string;
      /** @description Who its token writes as. */
      agentId: string;
      /** @description Whose authority it uses. */
      principalId: string;
      /** Format: date-time */
      createdAt: string;
      /** @description Whether its end has reached the parent thread. */
      handedOver: boolean;
      environment?: string | null;
      /** @description What it changed in its repository. */
      patch?: components["schemas"]["PatchInfo"] | null;
      /** @description Writes in the run's thread until the run ends. Shown once, at the start. */
      token?: string | null;
      /** @description Reports the run's end. Keep it from the agent. Shown once, at the start. */
      handoverToken?: string | null;
      /**
       * Format: uint64
       * @description How long the run may be silent before it is ended. Shown at the start.
       */
      stuckAfterSeconds?: number | null;
    };
    /**
     * @description - `local`: On the caller's own machine.
     *     - `sandbox`: On the server, in an environment.
     * @enum {string}
     */
    RunKind: "local" | "sandbox";
    /** @enum {string} */
    RunStatus: "queued" | "running" | "completed" | "failed" | "cancelled";
    PatchInfo: {
      /** Format: uint */
      bytes: number;
      /** @description The branch that it was pushed to. */
      branch?: string | null;
      /** @description The web address of that branch's pull request. */
      pullRequest?: string | null;
    };
    Grant: {
      /** @description The id of a grant. */
      id: string;
      /** @description An id of any kind. */
      resourceId: string;
      /** @description The id of a member. */
      principalId: string;
      level: components["schemas"]["GrantLevel"];
      /** @description The id of a member. */
      grantedBy: string;
      /** Format: date-time */
      expiresAt?: string | null;
      /** @description For a rule: its text has changed, so this opens nothing until an editor grants it again. */
      suspended?: boolean;
    };
    /** @enum {string} */
    GrantLevel: "viewer" | "editor";
    /** @description What becomes of something private when it loses its last editor. */
    Succession: {
      /** @description An id of any kind. */
      resourceId: string;
      /** @description Its longest-standing reader becomes an editor. With none, only an owner's take-over helps. */
      hasHeir: boolean;
      /** @description That reader, if the caller can see the thing. */
      heirId?: string | null;
    };
    /** @description The input of a route that takes none. */
    Nothing: Record<string, never>;
    ProfileChange: {
      /** @description An empty one removes it. */
      displayName: string;
    };
    Group: {
      /** @description A grant takes it as its `principalId`, and an artifact among its `reviewerIds`. */
      id: string;
      /** @description No member has the same, so `@name` mentions it. */
      name: string;
      memberIds: string[];
      /** @description Only they change who is in it. They need not be in it themselves. */
      managerIds: string[];
    };
    NewGroup: {
      name: string;
      /** @default [] */
      memberIds: string[];
    };
    /** @description One page of a list. */
    GroupPage: {
      items: components["schemas"]["Group"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description It names only what changes, so that it undoes nothing that another manager has just done. */
    GroupChange: {
      /** @default [] */
      addMemberIds: string[];
      /** @default [] */
      removeMemberIds: string[];
      /** @default [] */
      addManagerIds: string[];
      /** @default [] */
      removeManagerIds: string[];
    };
    NewKey: {
      name: string;
      /** Format: date-time */
      expiresAt?: string | null;
      scope?: components["schemas"]["KeyScope"] | null;
    };
    /** @description One page of a list. */
    KeyPage: {
      items: components["schemas"]["Key"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description A person, a bot or the system agent. */
    Bot: {
      /** @description The id of a member. */
      id: string;
      /** @description Their handle, which nobody else can imitate. */
      name: string;
      /** @description Of their own choosing, so it is never shown without `name`. */
      displayName?: string | null;
      /** @description Set if they have a picture, and another with each new one. */
      picture?: string | null;
      kind: components["schemas"]["PrincipalKind"];
      /** @description The role in force. The system agent and hosted bots have none. */
      role?: components["schemas"]["Role"] | null;
      /** @description Who issues an outside bot's keys. Such a bot always acts as itself. */
      keeperId?: string | null;
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      removedAt?: string | null;
      /**
       * Format: date-time
       * @description They keep their role and all that is theirs, and can use none of it.
       */
      suspendedAt?: string | null;
      /** @description A hosted bot's model. It acts for whoever asks, while an outside bot acts as itself. */
      model?: string | null;
      instructions: string;
      trigger: components["schemas"]["Trigger"];
      /** @description Where its trigger applies. Elsewhere it answers only mentions. Empty means everywhere. */
      threadIds: string[];
      /** @description The model that decides whether an ambient bot speaks, if not its own. */
      ambientModel?: string | null;
      /** Format: uint32 */
      pauseSeconds: number;
      writePolicy: components["schemas"]["WritePolicy"];
      tools: components["schemas"]["Tool"][];
      /** @default [] */
      connectors: string[];
      /**
       * @description The documents that it has in view, as far as the caller may read them.
       * @default []
       */
      artifactIds: string[];
      /**
       * Format: uint32
       * @default 0
       */
      maxSteps: number;
    };
    /**
     * @description When a bot speaks. Every bot answers a mention.
     *     - `always`: It answers each message that a person writes.
     *     - `follow`: After a mention, it keeps answering that person until they address someone else.
     *     - `ambient`: After a pause, a model decides whether it has something to add. It then has no tools.
     * @enum {string}
     */
    Trigger: "mention" | "always" | "follow" | "ambient";
    /**
     * @description How a bot may change artifacts, from the strictest to the widest.
     * @enum {string}
     */
    WritePolicy: "none" | "propose" | "direct";
    /**
     * @description - `post_message`: Only for MCP clients. A hosted bot's answer is its message.
     *     - `create_thread`: Only for MCP clients too.
     * @enum {string}
     */
    Tool:
      | "search"
      | "list_threads"
      | "read_thread"
      | "read_recent"
      | "read_attachment"
      | "list_artifacts"
      | "read_artifact"
      | "create_artifact"
      | "edit_artifact"
      | "draft_rule"
      | "run_command"
      | "delegate_task"
      | "post_message"
      | "create_thread";
    NewBot: {
      name: string;
      /** @description An outside bot's role: `viewer` or `member`, the default. */
      role?: components["schemas"]["Role"] | null;
      /** @description A model's name. A bot that is made without one is an outside bot, for good. */
      model?: string | null;
      instructions?: string | null;
      trigger?: components["schemas"]["Trigger"] | null;
      threadIds?: string[] | null;
      ambientModel?: string | null;
      /**
       * Format: uint32
       * @description How long a thread must be quiet before an ambient bot considers it. 10 by default.
       */
      pauseSeconds?: number | null;
      writePolicy?: components["schemas"]["WritePolicy"] | null;
      /** @description All of them, by default. */
      tools?: string[] | null;
      /**
       * @description The connectors whose tools it has, which only an admin gives. An outside bot's are
       *     those that the hosted bots that it asks may use for it.
       */
      connectors?: string[] | null;
      /** @description Documents that a hosted bot has in view, in every thread whose readers may read them. */
      artifactIds?: string[] | null;
      /**
       * Format: uint32
       * @description How often a turn may ask the model. The last time, it must answer. 16 by default.
       */
      maxSteps?: number | null;
    };
    /** @description One page of a list. */
    BotPage: {
      items: components["schemas"]["Bot"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description What is left out stays as it is. */
    BotChange: {
      /** @description A model's name. A bot that is made without one is an outside bot, for good. */
      model?: string | null;
      instructions?: string | null;
      trigger?: components["schemas"]["Trigger"] | null;
      threadIds?: string[] | null;
      ambientModel?: string | null;
      /**
       * Format: uint32
       * @description How long a thread must be quiet before an ambient bot considers it. 10 by default.
       */
      pauseSeconds?: number | null;
      writePolicy?: components["schemas"]["WritePolicy"] | null;
      /** @description All of them, by default. */
      tools?: string[] | null;
      /**
       * @description The connectors whose tools it has, which only an admin gives. An outside bot's are
       *     those that the hosted bots that it asks may use for it.
       */
      connectors?: string[] | null;
      /** @description Documents that a hosted bot has in view, in every thread whose readers may read them. */
      artifactIds?: string[] | null;
      /**
       * Format: uint32
       * @description How often a turn may ask the model. The last time, it must answer. 16 by default.
       */
      maxSteps?: number | null;
    };
    BotTransfer: {
      /** @description The id of a member. */
      keeperId: string;
    };
    Thread: {
      /** @description The id of a thread. */
      id: string;
      title: string;
      /** @description Open only to its grantees. A child is as visible as its parent. */
      private: boolean;
      /** @description Suggest mode: what bots and rules change from here becomes a proposal. */
      suggest: boolean;
      resolved: boolean;
      /** @description What a channel is for. */
      description?: string;
      /**
       * @description Nothing more is posted in it, or in its side threads.
       * @default false
       */
      archived: boolean;
      /**
       * @description Newcomers join it.
       * @default false
       */
      isDefault: boolean;
      /** @description The message that a side thread hangs from. */
      rootEntryId?: string | null;
      /** @description The id of a thread. */
      parentThreadId?: string | null;
      /** @description The run whose transcript this thread holds. */
      runId?: string | null;
      /** @description The members of a direct thread. Any other thread has none. */
      memberIds?: string[];
      /** @description The id of a member. */
      createdBy: string;
      /** Format: date-time */
      createdAt: string;
    };
    NewThread: {
      /**
       * @description A side thread without one goes by the beginning of its message.
       * @default
       */
      title: string;
      description?: string | null;
      /** @description Makes or finds this message's side thread, which is as visible as the message. */
      rootEntryId?: string | null;
      /** @default false */
      private: boolean;
      /** @default false */
      suggest: boolean;
      /** @description If the caller has made a thread with this key before, that thread is the answer. */
      key?: string | null;
      /**
       * @description It stands for something from elsewhere, so making it sets off no rule.
       * @default false
       */
      imported: boolean;
    };
    NewDirect: {
      /** @description People and bots. The caller is always one of the members. */
      memberIds: string[];
    };
    /** @description One page of a list. */
    ThreadPage: {
      items: components["schemas"]["Thread"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    ThreadChange: {
      title?: string | null;
      suggest?: boolean | null;
      description?: string | null;
      archived?: boolean | null;
      /** @description For an admin to set, on an open channel. */
      isDefault?: boolean | null;
    };
    Appended: {
      items: components["schemas"]["Entry"][];
    };
    /** @description One entry of the log. */
    Entry: {
      /** @description The id of an entry. */
      id: string;
      /**
       * Format: int64
       * @description The entry's place in the workspace's log. A reader of one thread sees gaps.
       */
      seq: number;
      /** Format: date-time */
      ts: string;
      /** @description The id of a thread. */
      threadId?: string | null;
      /** @description What a fact is about. Only those who can see that thing see the entry. */
      resourceId?: string | null;
      /** @description The id of a member. */
      authorId: string;
      /** @description Whose authority the author used, if not their own. */
      actingFor?: string | null;
      via: components["schemas"]["Via"];
      /** @description The entry that led to this one. */
      causeId?: string | null;
      payload: components["schemas"]["Payload"];
    };
    /** @description How a write arrived. */
    Via: {
      kind: components["schemas"]["ViaKind"];
      /** @description The id of the session, key or run, or the name of the part of Byline that wrote. */
      id: string;
    };
    /**
     * @description The sort of credential that a write came with.
     * @enum {string}
     */
    ViaKind: "session" | "key" | "run" | "handover" | "runtime";
    /** @description What an entry says: a `type`, and that kind's fields. */
    Payload: {
      type: string;
    } & {
      [key: string]: unknown;
    };
    /** @description One payload, or a batch that is stored whole or not at all. */
    Payloads: components["schemas"]["Payload"] | components["schemas"]["Payload"][];
    /** @description One page of a list. */
    EntryPage: {
      items: components["schemas"]["Entry"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @enum {string} */
    Order: "oldest" | "newest";
    NewShare: {
      /** @description Where to post it. */
      threadId: string;
    };
    /** @description One page of a list. */
    CausePage: {
      items: components["schemas"]["Cause"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description One link in a chain of causes. */
    Cause: {
      /** @description Whether this stands for links that the caller may not see. It then has nothing else. */
      hidden: boolean;
      entry?: components["schemas"]["Entry"] | null;
      /** @description Whose rights the entry was checked against. Null for the application's. */
      checkedAs?: string | null;
      /** @description That authority in plain words, with all that narrowed it. */
      authority?: string | null;
    };
    /** @description One page of a list. */
    stringPage: {
      items: string[];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Texts: {
      /** @description Up to 1000. */
      texts: string[];
      /** @description `document` unless given. */
      style?: components["schemas"]["TextStyle"] | null;
      /** @description The document whose folder a relative link starts from. */
      artifactId?: string | null;
    };
    /**
     * @description - `document`: With front matter, and links to other documents by their names.
     *     - `chat`: Lines stay lines, emoji codes become emoji, and nothing that was typed vanishes.
     * @enum {string}
     */
    TextStyle: "document" | "chat";
    /** @description One page of a list. */
    EmojiPage: {
      items: components["schemas"]["Emoji"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Emoji: {
      emoji: string;
      /** @description Its codes, and last its name. */
      names: string[];
    };
    /** @description One page of a list. */
    MessagePage: {
      items: components["schemas"]["Message"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description A chat, with all that the log has said of it since. */
    Message: {
      /** @description The id of the entry that posted it. */
      id: string;
      /** Format: int64 */
      seq: number;
      /** Format: date-time */
      ts: string;
      /** @description The id of a thread. */
      threadId: string;
      /** @description The id of a member. */
      authorId: string;
      /** @description Whose authority the author used, if not their own. */
      actingFor?: string | null;
      via: components["schemas"]["Via"];
      /** @description That of the latest edit. */
      text: string;
      /** Format: date-time */
      editedAt?: string | null;
      /** @description The id of an entry. */
      replyTo?: string | null;
      /** @description Set if it was imported, and so is not its author's own words. */
      attribution?: components["schemas"]["Attribution"] | null;
      /** @description Set if it is a run's report. */
      handover?: components["schemas"]["Handover"] | null;
      /** @description Set if it is a bot's answer that its author has shared. */
      shared?: components["schemas"]["SharedAnswer"] | null;
      cut?: components["schemas"]["Cut"] | null;
      attachments?: string[];
      /** @description In the order in which each emoji was first used. */
      reactions: components["schemas"]["Reaction"][];
      sideThread?: components["schemas"]["SideThread"] | null;
    };
    /** @description Where imported words first appeared. It is shown, and never counts as authorship. */
    Attribution: {
      name: string;
      source?: string | null;
      ts?: string | null;
    };
    /** @description How a child run ended, as told to its parent thread. */
    Handover: {
      /** @description The id of a thread. */
      childThreadId: string;
      /** @description The id of a run. */
      runId: string;
      status: components["schemas"]["RunStatus"];
    };
    /** @description Whose words a shared answer is. */
    SharedAnswer: {
      /** @description The id of a member. */
      botId: string;
    };
    /**
     * @description Why a model's answer stops short.
     *     - `length`: It reached the cap on output, or the end of the window.
     *     - `filter`: The provider's content filter ended it.
     * @enum {string}
     */
    Cut: "length" | "filter";
    Reaction: {
      /** @description An emoji, or an imported code in colons. */
      emoji: string;
      /** Format: uint */
      count: number;
      authorIds: string[];
      /** @description Who the importer says reacted elsewhere. It is shown, and never counts as authorship. */
      importedNames?: string[];
    };
    /** @description The thread that hangs from a message. */
    SideThread: {
      /** @description The id of a thread. */
      id: string;
      /**
       * Format: uint
       * @description It counts no further than 100.
       */
      replies: number;
      /** Format: date-time */
      lastReplyAt?: string | null;
      /** @description The authors of those replies, the latest first. */
      authorIds: string[];
    };
    MessageIds: {
      /** @description Up to 1000. */
      ids: string[];
    };
    /** @description One page of a list. */
    MessageVersionPage: {
      items: components["schemas"]["MessageVersion"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description The words that a message had from one time on. */
    MessageVersion: {
      /** @description The entry that posted it, or that edited it. */
      id: string;
      /** Format: date-time */
      ts: string;
      text: string;
    };
    MessageText: {
      text: string;
    };
    ReactionChoice: {
      /** @description An emoji, or its code. */
      emoji: string;
    };
    MentionCheck: {
      /** @description The people and outside bots that the text mentions, and who cannot read the thread. */
      unreachedIds: string[];
    };
    Presence: {
      /** @description The people who have said in the last two minutes that they are here. */
      activeIds: string[];
    };
    PresenceReport: {
      /** @description The id of a thread. */
      typingIn?: string | null;
    };
    NewRun: {
      kind: components["schemas"]["RunKind"];
      /** @description The id of a thread. */
      parentThreadId: string;
      title: string;
      /** @description For a sandbox. */
      environment?: string | null;
      /** @description For a sandbox. */
      task?: string | null;
      /** @description For a sandbox: the branch or the tag to start from, in place of its environment's. */
      ref?: string | null;
    };
    /** @description One page of a list. */
    RunPage: {
      items: components["schemas"]["Run"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Usage: {
      /** Format: int64 */
      inputTokens: number;
      /** Format: int64 */
      outputTokens: number;
      /**
       * Format: int64
       * @description The part of `inputTokens` that servers read from their caches.
       * @default 0
       */
      cachedInputTokens: number;
      /**
       * Format: int64
       * @description The part that they wrote to them.
       * @default 0
       */
      cacheWriteTokens: number;
      /** @description Byline's guess for the calls that came with no count. Budgets include it. */
      estimated: components["schemas"]["TokenCount"];
      /**
       * Format: double
       * @description Of both of those, for the models that have prices.
       */
      cost: number;
      /** @description What runs said that they used. It counts for nothing. */
      reported: components["schemas"]["TokenCount"];
      items: components["schemas"]["UsageItem"][];
      next?: string | null;
    };
    TokenCount: {
      /** Format: int64 */
      inputTokens: number;
      /** Format: int64 */
      outputTokens: number;
    };
    /** @description With `groupBy`, only the field that it names is set. */
    UsageItem: {
      /** Format: date-time */
      day?: string | null;
      /** @description The bot, or a run's agent. */
      agentId?: string | null;
      /** @description The id of a member. */
      principalId?: string | null;
      /** @description Null also for threads that the caller may not see. */
      threadId?: string | null;
      /** Format: int64 */
      inputTokens: number;
      /** Format: int64 */
      outputTokens: number;
      /**
       * Format: int64
       * @description The part of `inputTokens` that servers read from their caches.
       * @default 0
       */
      cachedInputTokens: number;
      /**
       * Format: int64
       * @description The part that they wrote to them.
       * @default 0
       */
      cacheWriteTokens: number;
      /** @description Byline's guess for the calls that came with no count. Budgets include it. */
      estimated: components["schemas"]["TokenCount"];
      /**
       * Format: double
       * @description Of both of those, for the models that have prices.
       */
      cost: number;
      /** @description What runs said that they used. It counts for nothing. */
      reported: components["schemas"]["TokenCount"];
    };
    /** @enum {string} */
    Grouping: "bot" | "principal" | "thread" | "day";
    Kind: {
      name: string;
      format: components["schemas"]["Format"];
      builtIn: boolean;
      /** @description The JSON Schema that each new revision must fit. */
      schema?: unknown;
      /** @description Bots and rules may only propose changes to artifacts of this kind. */
      proposalsOnly: boolean;
    };
    /** @enum {string} */
    Format: "text" | "json";
    NewKind: {
      name: string;
      /** @description It may refer only to parts of itself. */
      schema: unknown;
      /** @default false */
      proposalsOnly: boolean;
    };
    /** @description One page of a list. */
    KindPage: {
      items: components["schemas"]["Kind"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    KindChange: {
      /** @description Applies to revisions from now on. */
      schema?: unknown;
      proposalsOnly?: boolean | null;
    };
    /** @description An artifact, without its content. */
    ArtifactInfo: {
      /** @description The id of an artifact. */
      id: string;
      kind: string;
      name: string;
      /** Format: int64 */
      version: number;
      private: boolean;
      archived: boolean;
      /** @description If there are any, only they accept and reject its proposals. */
      reviewerIds: string[];
      /**
       * @description None of its reviewers can decide any longer, so the admins who can edit it do.
       * @default false
       */
      adminsReview: boolean;
      /** @description The id of a member. */
      createdBy: string;
      /**
       * Format: date-time
       * @description When `version` was made.
       */
      updatedAt: string;
    };
    NewArtifact: {
      /** @description `doc` for Markdown, `data` for JSON, or a kind that an admin has defined. */
      kind: string;
      name: string;
      content: unknown;
      /** @default false */
      private: boolean;
      /** @description The thread to show it in. If that is private, so is the artifact, to the same members. */
      threadId?: string | null;
      /**
       * @description It was written elsewhere, and sets off no rule.
       * @default false
       */
      imported: boolean;
    };
    /** @description One page of a list. */
    ArtifactInfoPage: {
      items: components["schemas"]["ArtifactInfo"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description An artifact, without its content. */
    Artifact: {
      /** @description The id of an artifact. */
      id: string;
      kind: string;
      name: string;
      /** Format: int64 */
      version: number;
      private: boolean;
      archived: boolean;
      /** @description If there are any, only they accept and reject its proposals. */
      reviewerIds: string[];
      /**
       * @description None of its reviewers can decide any longer, so the admins who can edit it do.
       * @default false
       */
      adminsReview: boolean;
      /** @description The id of a member. */
      createdBy: string;
      /**
       * Format: date-time
       * @description When `version` was made.
       */
      updatedAt: string;
      /** @description A string for a text kind, and any JSON for the others. */
      content: unknown;
    };
    ArtifactChange: {
      name?: string | null;
      reviewerIds?: string[] | null;
    };
    NewEdit: {
      /**
       * Format: int64
       * @description The version that the edit was made against. Later ones are merged with it.
       */
      baseVersion: number;
      /** @description The thread to show the edit in. */
      threadId?: string | null;
      /**
       * @description It was written elsewhere, and sets off no rule.
       * @default false
       */
      imported: boolean;
      /** @description The whole new content. */
      content?: unknown;
      /** @description Replacements, made in order. Each `old` must occur exactly once. */
      edits?: components["schemas"]["Replacement"][] | null;
      /** @description A JSON Patch (RFC 6902), for a JSON kind. */
      patch?: unknown[] | null;
    };
    Replacement: {
      old: string;
      new: string;
    };
    Restore: {
      /**
       * Format: int64
       * @description The version whose content to bring back.
       */
      version: number;
      /**
       * Format: int64
       * @description The version that you saw. Later edits are kept, as for any edit.
       */
      baseVersion: number;
    };
    Revert: {
      /**
       * Format: int64
       * @description The revision to undo.
       */
      version: number;
    };
    /** @description One page of a list. */
    RevisionPage: {
      items: components["schemas"]["Revision"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description Who made a version. */
    Revision: {
      /** Format: int64 */
      version: number;
      /** Format: date-time */
      ts: string;
      /** @description The id of a member. */
      authorId: string;
      /** @description The id of a member. */
      actingFor?: string | null;
      /** @description The id of a member. */
      acceptedBy?: string | null;
      /** @description The id of a proposal. */
      proposalId?: string | null;
      /** @description Whether whoever accepted it made edits of their own. Blame gives them those lines. */
      amended: boolean;
      /**
       * Format: int64
       * @description The version whose content it brought back.
       */
      restoredFrom?: number | null;
      /** @description The versions whose changes it took back. */
      reverts?: number[];
      /**
       * @description Whether an admin has erased some of its text.
       * @default false
       */
      redacted: boolean;
    };
    Diff: {
      /** Format: int64 */
      from: number;
      /** Format: int64 */
      to: number;
      /** @description In unified form. JSON is compared as indented text. */
      diff: string;
    };
    /** @description One page of a list. */
    BlameSpanPage: {
      items: components["schemas"]["BlameSpan"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description Consecutive lines that one revision wrote. */
    BlameSpan: {
      /**
       * Format: uint
       * @description The number of the first of them, counted from 1.
       */
      line: number;
      lines: string[];
      /** Format: int64 */
      version: number;
      /** Format: date-time */
      ts: string;
      /** @description The id of a member. */
      authorId: string;
      /** @description The id of a member. */
      actingFor?: string | null;
      /** @description The id of a member. */
      acceptedBy?: string | null;
      /** @description The id of a proposal. */
      proposalId?: string | null;
      /** @description Whether whoever accepted it made edits of their own. Blame gives them those lines. */
      amended: boolean;
      /**
       * Format: int64
       * @description The version whose content it brought back.
       */
      restoredFrom?: number | null;
      /** @description The versions whose changes it took back. */
      reverts?: number[];
      /**
       * @description Whether an admin has erased some of its text.
       * @default false
       */
      redacted: boolean;
    };
    /** @description An edit, merged with what has changed since its base. */
    Merge: {
      /**
       * Format: int64
       * @description To save `content`, make an edit against this version.
       */
      currentVersion: number;
      /** @description At each conflict it has what was chosen, or else your side. */
      content: unknown;
      conflicts: components["schemas"]["Conflict"][];
    };
    /** @description A place that both sides changed. A side that has nothing there is left out. */
    Conflict: {
      /**
       * Format: uint
       * @description In text, the line of the current version.
       */
      line?: number | null;
      /** @description In JSON, a pointer into the current version. */
      path?: string | null;
      base?: unknown;
      current?: unknown;
      yours?: unknown;
      /** @description It is a JSON field or item, which has room for one value, so both cannot be kept. */
      holdsOne?: boolean;
    };
    MergeRequest: {
      /**
       * Format: int64
       * @description The version that `content` was made from.
       */
      baseVersion: number;
      content: unknown;
      /**
       * Format: int64
       * @description The version to merge it with. The latest, by default.
       */
      currentVersion?: number | null;
      /**
       * @description One for each conflict, in order. They need the `currentVersion` that they were made for.
       * @default []
       */
      choices: components["schemas"]["Choice"][];
    };
    /**
     * @description What to keep at a place that both sides changed.
     *     - `both`: The current version's, and then yours.
     * @enum {string}
     */
    Choice: "current" | "yours" | "both";
    Proposal: {
      /** @description The id of a proposal. */
      id: string;
      status: components["schemas"]["ProposalStatus"];
      /** @description The id of a member. */
      authorId: string;
      /** @description The id of a member. */
      actingFor?: string | null;
      /** @description Null for a proposal to create an artifact, until it is accepted. */
      artifactId?: string | null;
      kind: string;
      name: string;
      /**
       * Format: int64
       * @description Null for a proposal to create an artifact.
       */
      baseVersion?: number | null;
      /** @description That of a released proposal is only for those who may see its thread. */
      rationale?: string | null;
      /**
       * @description A bot wrote it in a private thread, for something that others read. Only that thread sees it.
       * @default false
       */
      held: boolean;
      /** @description The thread that it came from, if the caller may see that. */
      threadId?: string | null;
      /** Format: date-time */
      createdAt: string;
      /** @description The id of a member. */
      decidedBy?: string | null;
      /** @description Why it was rejected, or why it was withdrawn if nobody chose that. */
      reason?: string | null;
      /**
       * Format: int64
       * @description The artifact's version once it was accepted.
       */
      version?: number | null;
      /**
       * @description It was accepted when the artifact already said the same, so `version` is not its own.
       * @default false
       */
      changedNothing: boolean;
      /**
       * @description Whoever accepted it made edits of their own.
       * @default false
       */
      amended: boolean;
    };
    /** @enum {string} */
    ProposalStatus: "pending" | "accepted" | "rejected" | "withdrawn" | "superseded";
    /** @description To edit, give `artifactId`, `baseVersion` and an edit. To create, give `kind`, `name` and `content`. */
    NewProposal: {
      /** @description The id of an artifact. */
      artifactId?: string | null;
      /** Format: int64 */
      baseVersion?: number | null;
      kind?: string | null;
      name?: string | null;
      rationale?: string | null;
      /** @description The thread to show it in. */
      threadId?: string | null;
      /** @description A pending proposal of your own that this one replaces. */
      supersedes?: string | null;
      /** @description The whole new content. */
      content?: unknown;
      /** @description Replacements, made in order. Each `old` must occur exactly once. */
      edits?: components["schemas"]["Replacement"][] | null;
      /** @description A JSON Patch (RFC 6902), for a JSON kind. */
      patch?: unknown[] | null;
    };
    /** @description One page of a list. */
    ProposalPage: {
      items: components["schemas"]["Proposal"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    ProposalDetail: {
      /** @description The id of a proposal. */
      id: string;
      status: components["schemas"]["ProposalStatus"];
      /** @description The id of a member. */
      authorId: string;
      /** @description The id of a member. */
      actingFor?: string | null;
      /** @description Null for a proposal to create an artifact, until it is accepted. */
      artifactId?: string | null;
      kind: string;
      name: string;
      /**
       * Format: int64
       * @description Null for a proposal to create an artifact.
       */
      baseVersion?: number | null;
      /** @description That of a released proposal is only for those who may see its thread. */
      rationale?: string | null;
      /**
       * @description A bot wrote it in a private thread, for something that others read. Only that thread sees it.
       * @default false
       */
      held: boolean;
      /** @description The thread that it came from, if the caller may see that. */
      threadId?: string | null;
      /** Format: date-time */
      createdAt: string;
      /** @description The id of a member. */
      decidedBy?: string | null;
      /** @description Why it was rejected, or why it was withdrawn if nobody chose that. */
      reason?: string | null;
      /**
       * Format: int64
       * @description The artifact's version once it was accepted.
       */
      version?: number | null;
      /**
       * @description It was accepted when the artifact already said the same, so `version` is not its own.
       * @default false
       */
      changedNothing: boolean;
      /**
       * @description Whoever accepted it made edits of their own.
       * @default false
       */
      amended: boolean;
      /** @description The content as proposed, before any merge. */
      content: unknown;
      /** @description From the base version to `content`, in unified form. */
      diff: string;
      /** @description Once it is accepted: what its version changed, with any edits of the accepter's. */
      acceptedDiff?: string | null;
      /** @description Whether the caller has the right to accept it. */
      mayAccept: boolean;
      /** @description While it is held: who cannot see it yet, and will once it is released or accepted. */
      disclosesTo?: components["schemas"]["Audience"] | null;
      /**
       * @description Whether it is held, and the caller has the right to release it.
       * @default false
       */
      mayRelease: boolean;
      /** @description For a rule, while it is pending. */
      installs?: components["schemas"]["Installation"] | null;
      /** @description For a rule: of the text that it installs. Accepting it needs this. */
      digest?: string | null;
      /** @description For a rule: what it would be allowed to do, and its mistakes. */
      rule?: components["schemas"]["RuleCheck"] | null;
    };
    /** @description Who can read something. */
    Audience: {
      /** @description Every member, present and future. */
      everyone: boolean;
      /** @description Those who are members now. Hosted bots are never among them. */
      memberIds: string[];
    };
    /** @description What accepting a proposed rule would install. */
    Installation: {
      /** @description The proposed text, with what has been changed in the installed rule since. */
      source: string;
      /**
       * Format: int64
       * @description The installed rule's version, or 0 if there is none.
       */
      ruleVersion: number;
      /** @description From the installed text to `source`, in unified form. */
      diff: string;
      /**
       * @description The proposal clashes with a change since, and `source` undoes that. Accepting it then
       *     needs `source` or another text as `content`, and `ruleVersion`.
       */
      clashes: boolean;
    };
    RuleCheck: {
      /** @description `None` if the text is not a rule. */
      name?: string | null;
      /** @description Any of these keeps it from being installed. */
      mistakes: components["schemas"]["Mistake"][];
      /** @description What is sure or likely to go wrong, such as a step that names something that is not here. */
      warnings: components["schemas"]["Mistake"][];
      /**
       * @description What its names would mean, if the caller installed it now.
       * @default []
       */
      bindings: components["schemas"]["Binding"][];
      may: string[];
      /** @description Whether installing it replaces a rule of the same name. */
      replaces: boolean;
      /** @description The SHA-256 of the text, which a person who accepts it quotes. */
      digest: string;
    };
    Mistake: {
      /**
       * Format: uint
       * @description Counted from 1. A fault in the meaning of a JSON rule has only a `path`.
       */
      line?: number | null;
      /** Format: uint */
      column?: number | null;
      /** @description Such as `steps.0.text`. */
      path: string;
      message: string;
    };
    /** @description What a name in a rule means, whatever is called so later. */
    Binding: {
      kind: components["schemas"]["NameKind"];
      /** @description As the rule has it. */
      name: string;
      /** @description Null if the name is not bound, or is bound to something that the reader may not see. */
      id?: string | null;
      currentName?: string | null;
    };
    /**
     * @description What a name in a rule stands for.
     * @enum {string}
     */
    NameKind: "thread" | "artifact" | "group";
    /** @description Empty to accept as proposed. An edit here applies to the proposed content. */
    Acceptance: {
      /**
       * Format: int64
       * @description To resolve a conflict: the edit then applies to this version, in place of the proposal.
       */
      baseVersion?: number | null;
      /** @description For a rule: the SHA-256, in hexadecimal, of the text that you saw and are installing. */
      digest?: string | null;
      /**
       * Format: int64
       * @description For a rule: the installed version whose changes your `content` already takes into account.
       */
      ruleVersion?: number | null;
      /** @description The whole new content. */
      content?: unknown;
      /** @description Replacements, made in order. Each `old` must occur exactly once. */
      edits?: components["schemas"]["Replacement"][] | null;
      /** @description A JSON Patch (RFC 6902), for a JSON kind. */
      patch?: unknown[] | null;
    };
    Rejection: {
      reason?: string | null;
    };
    Feedback: {
      /** @description The entry that records it. */
      id: string;
      /** @description An id of any kind. */
      resourceId: string;
      /** Format: int64 */
      version?: number | null;
      /** @description The id of a member. */
      authorId: string;
      rating: components["schemas"]["Rating"];
      comment?: string | null;
      /** Format: date-time */
      ts: string;
    };
    /** @enum {string} */
    Rating: "up" | "down";
    NewFeedback: {
      /** @description A message, or an artifact. */
      resourceId: string;
      /**
       * Format: int64
       * @description For an artifact, the revision. The latest, by default.
       */
      version?: number | null;
      rating: components["schemas"]["Rating"];
      comment?: string | null;
    };
    /** @description One page of a list. */
    FeedbackPage: {
      items: components["schemas"]["Feedback"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description One page of a list. */
    HitPage: {
      items: components["schemas"]["Hit"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Hit: {
      kind: components["schemas"]["HitKind"];
      /** @description The thread's title or the artifact's name. */
      title: string;
      /** @description Plain text around the first match. */
      snippet: string;
      /** @description The id of a thread. */
      threadId?: string | null;
      /** @description The id of an entry. */
      entryId?: string | null;
      /** @description The id of an artifact. */
      artifactId?: string | null;
      /** @description Who wrote the message, or last changed the thread or artifact. */
      authorId: string;
      /**
       * Format: date-time
       * @description For an imported message, its own date.
       */
      ts: string;
    };
    /** @enum {string} */
    HitKind: "message" | "thread" | "artifact";
    /** @description One page of a list. */
    ToolInfoPage: {
      items: components["schemas"]["ToolInfo"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    ToolInfo: {
      name: string;
      description: string;
      inputSchema: {
        [key: string]: unknown;
      };
      readOnly: boolean;
    };
    /** @description A model. Its key is never shown. */
    Model: {
      /** @description The id of a model. */
      id: string;
      name: string;
      provider?: components["schemas"]["Provider"] | null;
      api: components["schemas"]["ModelApi"];
      baseUrl: string;
      model: string;
      hasKey: boolean;
      /**
       * Format: uint32
       * @description The window in force: the smaller of the owner's and the server's, or else 32000.
       */
      contextTokens: number;
      /**
       * Format: uint32
       * @description The window that its server has told of.
       */
      servedTokens?: number | null;
      /** Format: uint32 */
      maxOutputTokens?: number | null;
      reasoningEffort?: string | null;
      /**
       * @description Whether it is sent images.
       * @default false
       */
      images: boolean;
      /** Format: uint32 */
      silenceSeconds?: number | null;
      /** Format: double */
      inputPrice?: number | null;
      /** Format: double */
      outputPrice?: number | null;
      /** Format: double */
      cachedInputPrice?: number | null;
      /** Format: double */
      cacheWritePrice?: number | null;
      /**
       * @description Which of `provider`, `contextTokens` and `images` an owner has set. Byline finds the rest.
       * @default []
       */
      chosen: components["schemas"]["ModelSetting"][];
      /** @description Null if it has not been tested since its address, model or key changed. */
      lastTest?: components["schemas"]["ModelTest"] | null;
    };
    /**
     * @description A maker of models' servers whose address, format and ways Byline knows.
     * @enum {string}
     */
    Provider: "openai" | "anthropic" | "gemini" | "deepseek" | "openrouter" | "ollama";
    /**
     * @description The wire format that a model's server speaks.
     *     - `openai`: Chat completions, which most servers speak.
     * @enum {string}
     */
    ModelApi: "openai-responses" | "anthropic" | "openai";
    /**
     * @description A setting that a model can do without.
     * @enum {string}
     */
    ModelSetting:
      | "provider"
      | "contextTokens"
      | "maxOutputTokens"
      | "reasoningEffort"
      | "images"
      | "silenceSeconds"
      | "inputPrice"
      | "outputPrice"
      | "cachedInputPrice"
      | "cacheWritePrice";
    /** @description What came of having a model call a tool and look at an image. */
    ModelTest: {
      ok: boolean;
      /** @description What is wrong: `address`, `key`, `api`, `model` or `server`. */
      fault?: string | null;
      /** @default [] */
      lacks: components["schemas"]["ModelLack"][];
      detail: string;
    };
    /**
     * @description What a model's test found it to lack.
     *     - `usage`: Its server counts no tokens.
     *     - `window`: Its window is under 8000 tokens.
     * @enum {string}
     */
    ModelLack: "tools" | "images" | "usage" | "window";
    NewModel: {
      /** @description What bots call it. */
      name: string;
      /** @description By default, it is recognized from the address. */
      provider?: components["schemas"]["Provider"] | null;
      /** @description By default the provider's, or else `openai`. */
      api?: components["schemas"]["ModelApi"];
      /**
       * @description Such as `http://127.0.0.1:11434/v1`. By default the provider's.
       * @default
       */
      baseUrl: string;
      /** @description What its server calls it. It is sent as it is. */
      model: string;
      apiKey?: string | null;
      /**
       * Format: uint32
       * @description Its window. By default what its server tells, or else 32000.
       */
      contextTokens?: number | null;
      /**
       * Format: uint32
       * @description The cap on one answer, its reasoning included.
       */
      maxOutputTokens?: number | null;
      /** @description A word that its server knows, such as `low`. By default none is sent. */
      reasoningEffort?: string | null;
      /** @description Whether it takes images. By default, what its test found. */
      images?: boolean | null;
      /**
       * Format: uint32
       * @description How long its server may send nothing.
       */
      silenceSeconds?: number | null;
      /**
       * Format: double
       * @description For a million tokens, in any one currency.
       */
      inputPrice?: number | null;
      /** Format: double */
      outputPrice?: number | null;
      /**
       * Format: double
       * @description For input that is read from the server's cache. By default, `inputPrice`.
       */
      cachedInputPrice?: number | null;
      /**
       * Format: double
       * @description For input that is written to it. By default, `inputPrice`.
       */
      cacheWritePrice?: number | null;
    };
    /** @description One page of a list. */
    ModelPage: {
      items: components["schemas"]["Model"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description What is left out stays as it is, but a key is never sent to a new host: give it again. */
    ModelChange: {
      /** @description Another one also sets `api` and `baseUrl`, unless they are given. */
      provider?: components["schemas"]["Provider"] | null;
      api?: components["schemas"]["ModelApi"] | null;
      baseUrl?: string | null;
      model?: string | null;
      /** @description An empty one removes the key. */
      apiKey?: string | null;
      /** Format: uint32 */
      contextTokens?: number | null;
      /** Format: uint32 */
      maxOutputTokens?: number | null;
      reasoningEffort?: string | null;
      images?: boolean | null;
      /** Format: uint32 */
      silenceSeconds?: number | null;
      /** Format: double */
      inputPrice?: number | null;
      /** Format: double */
      outputPrice?: number | null;
      /** Format: double */
      cachedInputPrice?: number | null;
      /** Format: double */
      cacheWritePrice?: number | null;
      /**
       * @description The settings to remove.
       * @default []
       */
      clear: components["schemas"]["ModelSetting"][];
    };
    /** @description One page of a list. */
    ProviderInfoPage: {
      items: components["schemas"]["ProviderInfo"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description What naming a provider fills in. */
    ProviderInfo: {
      name: components["schemas"]["Provider"];
      title: string;
      api: components["schemas"]["ModelApi"];
      baseUrl: string;
      needsKey: boolean;
    };
    /** @description One page of a list. */
    TurnPage: {
      items: components["schemas"]["Turn"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Turn: {
      /** @description The id of a turn or a request. */
      id: string;
      status: components["schemas"]["TurnStatus"];
      /** @description The id of a member. */
      botId: string;
      /** @description The id of a thread. */
      threadId: string;
      /** @description What asked for it. */
      entryId: string;
      /** @description Who asked. A hosted bot uses their authority. */
      principalId: string;
      /**
       * @description Nobody asked for it, and the bot may yet pass.
       * @default false
       */
      ambient: boolean;
    };
    /**
     * @description - `waiting`: One of its calls waits for a person.
     * @enum {string}
     */
    TurnStatus: "queued" | "started" | "completed" | "skipped" | "failed" | "stopped" | "waiting";
    /** @description One page of a list. */
    ToolCallPage: {
      items: components["schemas"]["ToolCall"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    ToolCall: {
      id: string;
      tool: string;
      /** @description A string, if the model sent something that is not JSON. */
      arguments: unknown;
      /** @description What the model was given back, once the call has been made. */
      result?: string | null;
    };
    /** @description One page of a list. */
    ActivityPage: {
      items: components["schemas"]["Activity"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Activity: {
      /** @description The turn's or the run's, or else its entry's. */
      id: string;
      kind: components["schemas"]["ActivityKind"];
      /** Format: date-time */
      ts: string;
      /** @description Who did it. */
      agentId: string;
      /** @description Who asked for it. */
      principalId: string;
      /** @description For a run, its own. */
      threadId?: string | null;
      threadTitle?: string | null;
      /** @description The entry whose "why" explains it. */
      entryId: string;
      /** @description The beginning of the message that asked for a turn. */
      asked?: string | null;
      /** @description A turn's or a run's. */
      status?: string | null;
      /** @description What Byline counted at its model, if it used one. `cost` is in the models' currency. */
      tokens?: components["schemas"]["TokenCount"] | null;
      /** Format: double */
      cost?: number | null;
      calls: components["schemas"]["ActivityCall"][];
      changes: components["schemas"]["ActivityChange"][];
    };
    /**
     * @description - `edit`: An outside bot's, outside any turn. So is the next.
     * @enum {string}
     */
    ActivityKind: "turn" | "run" | "proposal" | "edit";
    ActivityCall: {
      tool: string;
      /** @description The entry that shows it in the thread. */
      entryId: string;
      /** @description Null while it waits or is under way, and if its turn ended before it was made. */
      outcome?: components["schemas"]["CallOutcome"] | null;
      /** @description It went to a connector or a sandbox, where undoing does not reach. */
      irreversible: boolean;
    };
    /**
     * @description What came of a tool call.
     *     - `no_answer`: No answer came, so it may or may not have been carried out.
     * @enum {string}
     */
    CallOutcome: "done" | "failed" | "no_answer";
    /** @description A revision, or a proposal. */
    ActivityChange: {
      /** @description The id of an entry. */
      entryId: string;
      /** @description Null for a proposal to create one, until it is accepted. */
      artifactId?: string | null;
      name: string;
      /**
       * Format: int64
       * @description The revision that it made. 1 is the artifact's creation.
       */
      version?: number | null;
      /** @description The id of a proposal. */
      proposalId?: string | null;
      proposalStatus?: components["schemas"]["ProposalStatus"] | null;
      /** @description Its revision has been reverted or, for a creation, its artifact archived. */
      undone: boolean;
    };
    UndoneTurn: {
      /** @description The artifacts that it edited, each with one new revision that reverts those edits. */
      reverted: components["schemas"]["ArtifactInfo"][];
      /** @description Those that it created. */
      archived: components["schemas"]["ArtifactInfo"][];
      /** @description Those that it created, and that have been edited since. */
      kept: components["schemas"]["ArtifactInfo"][];
      /** @description Its proposals that were pending. */
      withdrawn: string[];
      /** @description Those that are still pending, which are an outside bot's to withdraw. Reject them. */
      leftPending: string[];
      /** @description What it did outside Byline. */
      notUndone: components["schemas"]["ActivityCall"][];
    };
    /** @description One page of a list. */
    CallPage: {
      items: components["schemas"]["Call"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Call: {
      /** @description The id of an approval. */
      id: string;
      status: components["schemas"]["ApprovalStatus"];
      /** @description The id of a turn or a request. */
      turnId: string;
      /** @description The id of a thread. */
      threadId: string;
      /** @description The entry that shows it in its thread. */
      entryId: string;
      /** @description The id of a member. */
      botId: string;
      /** @description Who asked the bot. */
      principalId: string;
      tool: string;
      /** @description Exactly what the model sent. Null once its entry is redacted. */
      arguments: unknown;
      /** @description Of the tool and the arguments. Approving needs it. */
      digest: string;
      /** @description Why it waits, and what approving it lets out. */
      reason: string;
      /** @description Who decides. Null if that is any admin who can read the thread. */
      approverId?: string | null;
      /** Format: date-time */
      expiresAt: string;
      /** @description The id of a member. */
      decidedBy?: string | null;
      /** @description Whether later calls like it, for the same asker in the same thread, still need no approval. */
      always: boolean;
      mayDecide: boolean;
    };
    /** @enum {string} */
    ApprovalStatus: "pending" | "approved" | "rejected" | "expired" | "cancelled";
    CallApproval: {
      /** @description That of the call as you saw it. */
      digest: string;
      /**
       * @description Also allows the asker's later calls of this tool, in this thread and environment or connector.
       * @default false
       */
      always: boolean;
    };
    /** @description One page of a list. */
    RequestPage: {
      items: components["schemas"]["Request"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description An open mention of an outside bot, or a workflow's task for it. */
    Request: {
      /** @description The id of a turn or a request. */
      id: string;
      /** @description Whether a workflow waits for the reply. */
      isTask: boolean;
      /**
       * @description Whether whoever asked could reach only some threads, as with a scoped key.
       * @default false
       */
      isScoped: boolean;
      /** @description The id of a thread. */
      threadId: string;
      /** @description The id of an entry. */
      entryId: string;
      text: string;
      entry: components["schemas"]["Entry"];
      /**
       * Format: date-time
       * @description With no reply by then, it fails.
       */
      expiresAt: string;
    };
    Reply: {
      text: string;
    };
    Decline: {
      /** @description It is shown in the thread. */
      reason: string;
      /**
       * @description Whether the bot tried and failed. Otherwise it skips the request.
       * @default false
       */
      failed: boolean;
    };
    Secret: {
      /** @description The id of a secret. */
      id: string;
      name: string;
      shared: boolean;
      /** Format: date-time */
      updatedAt: string;
    };
    NewSecret: {
      /** @description As an environment variable is named. */
      name: string;
      value: string;
      /**
       * @description For the whole workspace. Otherwise it is the caller's own.
       * @default false
       */
      shared: boolean;
      /**
       * @description Answer 409 if the name is taken, and replace nothing.
       * @default false
       */
      onlyNew: boolean;
    };
    /** @description One page of a list. */
    SecretPage: {
      items: components["schemas"]["Secret"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Budget: {
      /** @description The id of a budget. */
      id: string;
      /** @description A bot, or whoever turns act for. Null for the whole workspace. */
      principalId?: string | null;
      period: components["schemas"]["Period"];
      /** Format: int64 */
      tokens?: number | null;
      /** Format: double */
      cost?: number | null;
      /** Format: int64 */
      usedTokens: number;
      /** Format: double */
      usedCost: number;
    };
    /**
     * @description A calendar day or month, in UTC.
     * @enum {string}
     */
    Period: "day" | "month";
    /** @description A cap on tokens, on cost, or on both. */
    NewBudget: {
      /** @description The id of a member. */
      principalId?: string | null;
      period: components["schemas"]["Period"];
      /** Format: int64 */
      tokens?: number | null;
      /** Format: double */
      cost?: number | null;
    };
    /** @description What is left out stays as it is. */
    BudgetChange: {
      /** Format: int64 */
      tokens?: number | null;
      /** Format: double */
      cost?: number | null;
      /**
       * @description The cap to lift. One has to stay.
       * @default []
       */
      clear: components["schemas"]["Cap"][];
    };
    /** @enum {string} */
    Cap: "tokens" | "cost";
    /** @description One page of a list. */
    BudgetPage: {
      items: components["schemas"]["Budget"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Rule: {
      name: string;
      /** @description The id of a member. */
      principalId: string;
      /** @description The same as `principalId`. */
      id: string;
      description?: string | null;
      origin: components["schemas"]["RuleOrigin"];
      /** Format: int64 */
      version: number;
      paused: boolean;
      trigger: components["schemas"]["Spark"];
      /** @description What a run by hand must be given. */
      inputs: string[];
      /** @description What it holds now: the actions that both its allowlist and its grant have. */
      actions: components["schemas"]["Right"][];
      /** @description The actions that its allowlist has and its grant lacks. */
      drift: components["schemas"]["Right"][];
      /** @description Its allowlist in plain words. Each finishes "This rule may…". */
      may: string[];
      /** @description What is sure or likely to go wrong when it runs. */
      warnings: components["schemas"]["Mistake"][];
      /** @default [] */
      bindings: components["schemas"]["Binding"][];
      /**
       * Format: int64
       * @description For admins: how many of its runs have failed, and not been retried, skipped or cancelled.
       */
      failedRuns?: number | null;
      /** @description The id of a rule's run. */
      lastFailedRunId?: string | null;
      /** @description Exactly as it was installed. */
      source: string;
      /** Format: date-time */
      nextRunAt?: string | null;
      webhookUrl?: string | null;
      /** @description Shown once, when it is made. */
      webhookSecret?: string | null;
    };
    /**
     * @description - `stored`: Installed by an admin of this workspace.
     *     - `configured`: One of the operator's files.
     * @enum {string}
     */
    RuleOrigin: "stored" | "configured";
    /**
     * @description What sets a rule off.
     * @enum {string}
     */
    Spark: "entry" | "schedule" | "webhook" | "manual";
    /**
     * @description An action that a rule can hold.
     * @enum {string}
     */
    Right:
      | "open"
      | "read_artifacts"
      | "propose_change"
      | "post_message"
      | "create_artifact"
      | "edit_artifact"
      | "create_thread"
      | "record"
      | "start_run"
      | "send_http"
      | "use_connector";
    /** @description A rule's text, TOML or JSON. The routes that take this also take the text itself as the body. */
    RuleSource: {
      source: string;
    };
    NewRuleVersion: {
      source: string;
      /**
       * Format: int64
       * @description The version that `source` was made from, or 0 for a new rule.
       */
      baseVersion: number;
    };
    /** @description One page of a list. */
    RulePage: {
      items: components["schemas"]["Rule"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description One page of a list. */
    RuleVersionPage: {
      items: components["schemas"]["RuleVersion"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    RuleVersion: {
      /** Format: int64 */
      version: number;
      source: string;
      /** @description The id of a member. */
      installedBy: string;
      /** Format: date-time */
      installedAt: string;
    };
    RuleGrant: {
      actions: components["schemas"]["Right"][];
    };
    WebhookSecret: {
      /** @description A random one, by default. */
      secret?: string | null;
    };
    Delivery: {
      /** @description Null if it fired nothing. */
      runId?: string | null;
      dropped?: components["schemas"]["DropReason"] | null;
    };
    /**
     * @description Why something that set a rule off did not fire it.
     *     - `fault`: Its condition, or the template of its key, failed.
     * @enum {string}
     */
    DropReason:
      "duplicate" | "repeated_delivery" | "throttled" | "too_deep" | "backlog" | "paused" | "fault";
    RuleRun: {
      /** @description The id of a rule's run. */
      id: string;
      status: components["schemas"]["RunStatus"];
      rule: string;
      /** Format: int64 */
      version: number;
      trigger: components["schemas"]["Spark"];
      /** @description The id of an entry. */
      entryId?: string | null;
      /** @description The id of a thread. */
      threadId?: string | null;
      /**
       * @description Those that it has reached. Their outputs are left out for a reader who may not see all
       *     that the rule could.
       */
      steps: components["schemas"]["StepRecord"][];
      error?: string | null;
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      endedAt?: string | null;
    };
    StepRecord: {
      /** @description Its id, or else its number. */
      name: string;
      do: string;
      status: components["schemas"]["StepStatus"];
      /** Format: uint32 */
      attempts: number;
      /** Format: date-time */
      startedAt: string;
      /** Format: date-time */
      endedAt?: string | null;
      /**
       * Format: date-time
       * @description When its wait ends, if nothing ends it sooner.
       */
      until?: string | null;
      output: unknown;
      error?: string | null;
    };
    /**
     * @description - `rejected`: An approval to which someone said no.
     * @enum {string}
     */
    StepStatus: "waiting" | "completed" | "skipped" | "failed" | "rejected";
    ManualRun: {
      /** @default {} */
      inputs: {
        [key: string]: unknown;
      };
      /** @description The thread that counts as having set it off. */
      threadId?: string | null;
    };
    /** @description One page of a list. */
    RuleRunPage: {
      items: components["schemas"]["RuleRun"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description One page of a list. */
    DroppedPage: {
      items: components["schemas"]["Dropped"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description What was dropped for one reason and one key within a minute. */
    Dropped: {
      reason: components["schemas"]["DropReason"];
      detail: string;
      /** Format: int64 */
      count: number;
      /** @description The latest of them. */
      entryId?: string | null;
      /** Format: date-time */
      lastAt: string;
    };
    RulePreview: {
      /** @description The first 200. */
      items: components["schemas"]["Foreseen"][];
      /** Format: uint */
      fired: number;
      /**
       * Format: uint
       * @description Those of `items` that fail.
       * @default 0
       */
      failing: number;
      /** Format: uint */
      dropped: number;
      /**
       * @description As a check gives them.
       * @default []
       */
      warnings: components["schemas"]["Mistake"][];
      /** Format: uint */
      entriesRead: number;
      /** @description False if it stopped at its limit of time. */
      complete: boolean;
    };
    /** @description Something that would have fired a rule, or been dropped. */
    Foreseen: {
      /** Format: date-time */
      ts: string;
      /** @description The id of an entry. */
      entryId?: string | null;
      /** @description The id of a thread. */
      threadId?: string | null;
      dropped?: components["schemas"]["DropReason"] | null;
      /**
       * @description It would fire, and one of its steps is sure to fail.
       * @default false
       */
      fails: boolean;
      /** @description Why it is dropped, or fails. */
      detail?: string | null;
      /** @description The steps, with their templates filled in as far as they need no earlier step's output. */
      steps: unknown[];
    };
    PreviewRequest: {
      source: string;
      /**
       * Format: date-time
       * @description 7 days ago, by default.
       */
      since?: string | null;
      /** @description A webhook's body, in place of the log. */
      payload?: unknown;
      /** @default {} */
      headers: {
        [key: string]: string;
      };
    };
    /** @description One page of a list. */
    RuleExamplePage: {
      items: components["schemas"]["RuleExample"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    RuleExample: {
      name: string;
      source: string;
    };
    /** @description One page of a list. */
    ApprovalPage: {
      items: components["schemas"]["Approval"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Approval: {
      /** @description The id of an approval. */
      id: string;
      status: components["schemas"]["ApprovalStatus"];
      /** @description The id of a member. */
      ruleId: string;
      /** @description The id of a rule's run. */
      runId: string;
      /** @description The id of a thread. */
      threadId: string;
      /** @description The entry that asks for it. */
      entryId: string;
      text: string;
      /** @description These people and groups decide, and anyone with `role` or above. */
      approverIds: string[];
      role?: components["schemas"]["Role"] | null;
      /**
       * @description Too few of those can decide it any longer, so the admins who can post in its thread do too.
       * @default false
       */
      adminsDecide: boolean;
      /** Format: date-time */
      expiresAt: string;
      /** @description The id of a member. */
      decidedBy?: string | null;
      /** @description False once the caller has approved it as it stands. */
      mayDecide: boolean;
      /**
       * Format: uint
       * @description How many different people must approve. One rejection ends it.
       * @default 0
       */
      quorum: number;
      /**
       * @description Those who have approved it as it stands.
       * @default []
       */
      approvedBy: string[];
      /**
       * @description They set the run off, and the rule does not let them decide.
       * @default []
       */
      excludedIds: string[];
      /**
       * @description It is pending, and fewer people could approve it than must.
       * @default false
       */
      lacksApprovers: boolean;
      /**
       * @description What an approver may amend, as it now stands.
       * @default {}
       */
      texts: {
        [key: string]: string;
      };
      /**
       * Format: uint32
       * @description How often `texts` have been amended.
       * @default 0
       */
      revision: number;
      /** @description What `decidedBy` said. */
      comment?: string | null;
    };
    Verdict: {
      comment?: string | null;
      /** @description To approve with other words for some of its `texts`. Earlier approvals then no longer count. */
      texts?: {
        [key: string]: string;
      } | null;
      /**
       * Format: uint32
       * @description The `revision` that you read, 0 by default. Approving answers 409 if it has been amended since.
       */
      revision?: number | null;
    };
    Destination: {
      /** @description The id of a destination. */
      id: string;
      name: string;
      /** @description The rest of the address is never shown, since many are secrets themselves. */
      origin: string;
      hasSecret: boolean;
    };
    NewDestination: {
      name: string;
      url: string;
      /**
       * @description Sent as `Authorization: Bearer SECRET`, or as the value of `header`. If it is left out,
       *     the old one stays, but is never sent to a new host. An empty one removes it.
       */
      secret?: string | null;
      /** @description If it is left out, the old one stays. An empty one goes back to `Authorization`. */
      header?: string | null;
      /**
       * @description Answer 409 if the name is taken, and replace nothing.
       * @default false
       */
      onlyNew: boolean;
    };
    /** @description One page of a list. */
    DestinationPage: {
      items: components["schemas"]["Destination"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Environment: {
      /** @description The id of an environment. */
      id: string;
      /**
       * Format: int64
       * @description It rises with each edit, which ends every approval of a personal secret.
       */
      revision: number;
      /** @description The caller's own secrets that may enter it. */
      approvedSecrets: string[];
      name: string;
      agent: components["schemas"]["Agent"];
      /** @description The model behind the sandbox's gateway. */
      model?: string | null;
      repository?: components["schemas"]["Repository"] | null;
      /** @description A shell command, run in a sandbox once for each commit. What it leaves in /tools and /work is kept. */
      setup?: string | null;
      /**
       * @description Folders of the server, shown read-only at the same paths. Each one's `bin` joins the PATH.
       * @default []
       */
      mounts: string[];
      /**
       * @description Each becomes a variable of the same name.
       * @default []
       */
      secrets: string[];
      /** @default {} */
      variables: {
        [key: string]: string;
      };
      /**
       * @description `HOST:PORT`, or `HOST` for ports 80 and 443. A host may start with `*.`.
       * @default []
       */
      allowedHosts: string[];
      /**
       * @default {
       *       "seconds": 1800,
       *       "memoryMib": 4096,
       *       "processes": 256,
       *       "outputMib": 16,
       *       "diskMib": 10240
       *     }
       */
      limits: components["schemas"]["Limits"];
    };
    Agent: {
      protocol: components["schemas"]["Protocol"];
      command: string[];
    };
    /**
     * @description How the runner talks to an agent.
     *     - `command`: The task goes to standard input, and what it prints is its last message.
     *     - `pi`: The events of `pi`.
     *     - `acp`: The Agent Client Protocol.
     * @enum {string}
     */
    Protocol: "command" | "pi" | "acp";
    Repository: {
      /** @description An http or https address, with no password in it. */
      url: string;
      /** @description A branch or a tag. The repository's default, if left out. */
      ref?: string | null;
      /** @description The name of a shared secret that holds a token, or `USER:PASSWORD`. It stays outside the sandbox. */
      credential?: string | null;
      /**
       * @description Whether a completed run's change is pushed, as a commit on its thread's branch.
       * @default false
       */
      push: boolean;
      /** @description A run that starts from one of these branches pushes to it. Each is a name, or ends with `*`. */
      pushTo?: string[];
      /** @description What hosts the repository, if a pushed branch is to get a pull request there. */
      pullRequest?: components["schemas"]["Forge"] | null;
    };
    /**
     * @description - `forgejo`: Gitea too.
     * @enum {string}
     */
    Forge: "github" | "gitlab" | "forgejo";
    Limits: {
      /**
       * Format: uint32
       * @default 1800
       */
      seconds: number;
      /**
       * Format: uint32
       * @default 4096
       */
      memoryMib: number;
      /**
       * Format: uint32
       * @default 256
       */
      processes: number;
      /**
       * Format: uint32
       * @description What the agent prints past this is not stored.
       * @default 16
       */
      outputMib: number;
      /**
       * Format: uint32
       * @description For its work folder and its home together.
       * @default 10240
       */
      diskMib: number;
    };
    NewEnvironment: {
      name: string;
      agent: components["schemas"]["Agent"];
      /** @description The model behind the sandbox's gateway. */
      model?: string | null;
      repository?: components["schemas"]["Repository"] | null;
      /** @description A shell command, run in a sandbox once for each commit. What it leaves in /tools and /work is kept. */
      setup?: string | null;
      /**
       * @description Folders of the server, shown read-only at the same paths. Each one's `bin` joins the PATH.
       * @default []
       */
      mounts: string[];
      /**
       * @description Each becomes a variable of the same name.
       * @default []
       */
      secrets: string[];
      /** @default {} */
      variables: {
        [key: string]: string;
      };
      /**
       * @description `HOST:PORT`, or `HOST` for ports 80 and 443. A host may start with `*.`.
       * @default []
       */
      allowedHosts: string[];
      /**
       * @default {
       *       "seconds": 1800,
       *       "memoryMib": 4096,
       *       "processes": 256,
       *       "outputMib": 16,
       *       "diskMib": 10240
       *     }
       */
      limits: components["schemas"]["Limits"];
    };
    NewEnvironmentRevision: {
      settings: components["schemas"]["NewEnvironment"];
      /**
       * Format: int64
       * @description The revision that `settings` were made from, or 0 for a new environment.
       */
      baseRevision: number;
    };
    /** @description One page of a list. */
    EnvironmentPage: {
      items: components["schemas"]["Environment"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description One page of a list. */
    PresetPage: {
      items: components["schemas"]["Preset"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description Settings to start from, for a known agent. */
    Preset: {
      /** @description The format that its model must have, if only one will do. */
      modelApi?: components["schemas"]["ModelApi"] | null;
      settings: components["schemas"]["NewEnvironment"];
    };
    SecretApproval: {
      environment: string;
      /**
       * Format: int64
       * @description The revision that you read. The latest, by default.
       */
      revision?: number | null;
    };
    /** @description An owner's `forbid` policies. */
    Guardrail: {
      /** @description The id of a guardrail. */
      id: string;
      name: string;
      policy: string;
      /** @description The id of a member. */
      createdBy: string;
      /** Format: date-time */
      createdAt: string;
    };
    NewGuardrail: {
      name: string;
      /** @description One or more Cedar `forbid` policies. */
      policy: string;
    };
    /** @description One page of a list. */
    GuardrailPage: {
      items: components["schemas"]["Guardrail"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Explanation: {
      allowed: boolean;
      /** @description The policies that decided. */
      reasons: components["schemas"]["Reason"][];
      /** @description The principal's grant on the resource, if it is private and they have one. */
      grant?: components["schemas"]["Grant"] | null;
      /** @description The cases in which what is allowed is refused all the same, such as with a read-only key. */
      exceptions?: components["schemas"]["AccessException"][];
    };
    Reason: {
      policy: string;
      text: string;
    };
    AccessException: {
      /** @description Finishes "Not…", as in `with the key "dashboard"`. */
      case: string;
      policy: string;
      text: string;
    };
    AccessQuestion: {
      /** @description The id of a member. */
      principalId: string;
      action: string;
      /**
       * @description A member, a thread, an artifact, a proposal, an approval, a call, a destination or an
       *     environment. Without one, it is about the workspace, or a thread or document that is not private.
       */
      resourceId?: string | null;
    };
    /** @description One page of a list. */
    EntitledPage: {
      items: components["schemas"]["Entitled"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description A member who may do something. */
    Entitled: {
      /** @description The id of a member. */
      id: string;
      /** @description Their handle, which nobody else can imitate. */
      name: string;
      /** @description Of their own choosing, so it is never shown without `name`. */
      displayName?: string | null;
      /** @description Set if they have a picture, and another with each new one. */
      picture?: string | null;
      kind: components["schemas"]["PrincipalKind"];
      /** @description The role in force. The system agent and hosted bots have none. */
      role?: components["schemas"]["Role"] | null;
      /** @description Who issues an outside bot's keys. Such a bot always acts as itself. */
      keeperId?: string | null;
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      removedAt?: string | null;
      /**
       * Format: date-time
       * @description They keep their role and all that is theirs, and can use none of it.
       */
      suspendedAt?: string | null;
      allowed: boolean;
      /** @description The policies that decided. */
      reasons: components["schemas"]["Reason"][];
      /** @description The principal's grant on the resource, if it is private and they have one. */
      grant?: components["schemas"]["Grant"] | null;
      /** @description The cases in which what is allowed is refused all the same, such as with a read-only key. */
      exceptions?: components["schemas"]["AccessException"][];
    };
    /** @description One page of a list. */
    AuditItemPage: {
      items: components["schemas"]["AuditItem"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description A write, or a refusal with its repeats. */
    AuditItem: {
      /** Format: date-time */
      ts: string;
      outcome: components["schemas"]["Outcome"];
      action: string;
      /** @description The id of a member. */
      authorId: string;
      /** @description Whose authority the author used, if not their own. */
      actingFor?: string | null;
      via: components["schemas"]["Via"];
      resourceId?: string | null;
      /** @description The id of a thread. */
      threadId?: string | null;
      /** @description A write's entry. */
      entryId?: string | null;
      /** Format: int64 */
      seq?: number | null;
      kind?: string | null;
      /** @description The payload of a fact or of a bot's sandbox call, if the caller may see the entry. */
      fact?: components["schemas"]["Payload"] | null;
      /** @description The policy that decided a refusal. */
      policy?: string | null;
      /** @description Why it did, in the words that the caller was given. Refusals that 0.1.0 stored have none. */
      reason?: string | null;
      /**
       * Format: int64
       * @description How many times a refusal happened within its hour, the last of them at `lastAt`.
       */
      count: number;
      /** Format: date-time */
      lastAt: string;
    };
    /** @enum {string} */
    Outcome: "allowed" | "refused";
    /** @enum {string} */
    ExportFormat: "jsonl" | "csv";
    Redaction: {
      reason?: string | null;
    };
    /** @description Where a text was erased. */
    Erasure: {
      versions: number[];
      proposalIds: string[];
    };
    TextRedaction: {
      /** @description Exactly what to erase: 6 bytes or more. It is not stored. */
      text: string;
      reason?: string | null;
    };
    NewGrant: {
      /** @description An id of any kind. */
      resourceId: string;
      /** @description The id of a member. */
      principalId: string;
      level: components["schemas"]["GrantLevel"];
      /** Format: date-time */
      expiresAt?: string | null;
    };
    NewRuleAccess: {
      /** @description An id of any kind. */
      resourceId: string;
      level: components["schemas"]["GrantLevel"];
      /** Format: date-time */
      expiresAt?: string | null;
      /**
       * Format: int64
       * @description The version of the rule that you read.
       */
      version: number;
    };
    /** @description One page of a list. */
    GrantPage: {
      items: components["schemas"]["Grant"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Takeover: {
      /** @description An id of any kind. */
      resourceId: string;
    };
    /** @description One page of a list. */
    InboxItemPage: {
      items: components["schemas"]["InboxItem"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    InboxItem: {
      /** @description The id of the entry that raised it. */
      id: string;
      kind: components["schemas"]["InboxKind"];
      /** Format: date-time */
      ts: string;
      /** @description The id of a member. */
      authorId: string;
      /** @description The id of a member. */
      actingFor?: string | null;
      /** @description The name of its thread, artifact or rule. */
      title: string;
      /** @description The beginning of its text. */
      text: string;
      /** @description The id of a thread. */
      threadId?: string | null;
      /** @description The message that it is about. */
      messageId?: string | null;
      /** @description The id of a proposal. */
      proposalId?: string | null;
      /** @description The id of an approval. */
      approvalId?: string | null;
      /** @description The id of an approval. */
      callId?: string | null;
      /** @description The id of a run. */
      runId?: string | null;
      /** @description The id of a rule's run. */
      ruleRunId?: string | null;
    };
    /**
     * @description - `mention`: By name, through a group, or by `@here`.
     *     - `reply`: To the person's message, or in a side thread that they take part in.
     *     - `message`: In a thread that they have set to `all`.
     *     - `finished`: A run that they asked for has ended well.
     *     - `failed_turn`: A bot that they asked could not answer.
     *     - `call`: A bot's call that waits for the person.
     *     - `unknown_call`: A call to an outside tool that was made for them, of which no answer is known.
     *     - `failed_run`: A run that acted for the person, or one of a rule that they installed.
     * @enum {string}
     */
    InboxKind:
      | "direct"
      | "proposal"
      | "approval"
      | "mention"
      | "reply"
      | "message"
      | "finished"
      | "failed_turn"
      | "call"
      | "unknown_call"
      | "failed_run";
    /** @description One page of a list. */
    MarkPage: {
      items: components["schemas"]["Mark"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description Where the caller stands in a thread. */
    Mark: {
      /** @description The id of a thread. */
      threadId: string;
      /**
       * @description It is in their sidebar, and `@here` reaches them.
       * @default false
       */
      joined: boolean;
      /** @default mentions */
      notify: components["schemas"]["Notify"];
      pinned: boolean;
      /** @description The pages do not show its unread messages. */
      muted: boolean;
      /**
       * Format: int64
       * @description They have read up to this `seq`.
       */
      readSeq: number;
      /**
       * Format: int64
       * @description Messages by others since then, but for imports. It counts no further than 100.
       */
      unread: number;
      /**
       * Format: int64
       * @description The mentions, replies and direct messages there that are in their inbox.
       */
      mentions: number;
      /**
       * Format: int64
       * @description The `seq` of the thread's latest entry, or 0.
       */
      lastSeq: number;
    };
    /**
     * @description Which of a thread's messages reach a person's inbox.
     *     - `mentions`: Mentions, replies and direct messages.
     * @enum {string}
     */
    Notify: "all" | "none" | "mentions";
    /** @description One page of a list. */
    RecentThreadPage: {
      items: components["schemas"]["RecentThread"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    RecentThread: {
      thread: components["schemas"]["Thread"];
      /** @description Left out for a caller who has no inbox. */
      mark?: components["schemas"]["Mark"] | null;
    };
    MarkChange: {
      /**
       * Format: int64
       * @description It never moves back. The mentions up to it leave the inbox.
       */
      readSeq?: number | null;
      /**
       * Format: int64
       * @description With `readSeq`: the mentions before this `seq` were not seen, and stay in the inbox.
       */
      seenFrom?: number | null;
      /**
       * Format: int64
       * @description Makes the thread unread again from this `seq` on.
       */
      unreadFrom?: number | null;
      joined?: boolean | null;
      notify?: components["schemas"]["Notify"] | null;
      pinned?: boolean | null;
      muted?: boolean | null;
    };
    Forwarding: {
      /** @description Null if the caller forwards nothing. */
      kind?: components["schemas"]["ForwardKind"] | null;
      /** @description The rest of the address is never shown. */
      origin?: string | null;
      /** @description Why the latest attempt failed, if it did. */
      lastError?: string | null;
      /**
       * @description Whether the titles and words of private things are sent too.
       * @default false
       */
      privateWords: boolean;
      /** @description The hosts that an admin lets members forward to. */
      allowedHosts: string[];
    };
    /**
     * @description - `slack`: An incoming webhook that takes `{"text": …}`, as Slack's and Mattermost's do.
     *     - `ntfy`: The address of an ntfy topic.
     * @enum {string}
     */
    ForwardKind: "slack" | "ntfy";
    NewForwarding: {
      kind: components["schemas"]["ForwardKind"];
      url: string;
      /**
       * @description Sent as a bearer token.
       *     If it is left out, the old one stays as long as the host does. An empty one removes it.
       */
      secret?: string | null;
    };
    ForwardingChange: {
      /** @description Whoever runs the host can then read them. Setting a new address turns it off. */
      privateWords?: boolean | null;
    };
    ForwardingHosts: {
      /** @description `HOST:PORT`, or `HOST` for ports 80 and 443. A host may start with `*.`. */
      hosts: string[];
    };
    PushKey: {
      /** @description The `applicationServerKey` to subscribe with, in base64url. */
      publicKey: string;
    };
    PushDevice: {
      id: string;
      /** @description That of its push service. The rest of the address is never shown. */
      origin: string;
      /** Format: date-time */
      createdAt: string;
    };
    /** @description A browser's `PushSubscription`. */
    NewPushDevice: {
      endpoint: string;
      /** @description This and `auth` are in base64url. */
      p256dh: string;
      auth: string;
    };
    /** @description One page of a list. */
    PushDevicePage: {
      items: components["schemas"]["PushDevice"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    Connector: {
      /** @description The id of a connector. */
      id: string;
      name: string;
      /** @description The rest of the address is never shown, since many are secrets themselves. */
      origin: string;
      credential: components["schemas"]["ConnectorCredential"];
      /** @description The OAuth client that an admin has registered for it, if one has. */
      clientId?: string | null;
      /** Format: uint32 */
      timeoutSeconds: number;
      /** @description With personal credentials, there are none until an admin has connected. */
      tools: components["schemas"]["ConnectorTool"][];
      /** @description The bots that it has been given to. */
      botIds: string[];
      /**
       * Format: date-time
       * @description When the caller connected their own account, if it is connected.
       */
      connectedAt?: string | null;
      /** @description Why the caller's last attempt to connect failed, or why their connection ended. */
      connectionError?: string | null;
    };
    /**
     * @description Whose account a connector's calls use.
     *     - `shared`: One secret, for every asker.
     *     - `personal`: The asker's own account, which they connect with OAuth.
     * @enum {string}
     */
    ConnectorCredential: "none" | "shared" | "personal";
    ConnectorTool: {
      name: string;
      /** @description `CONNECTOR__TOOL`, as models, calls, rules and guardrails name it. */
      fullName: string;
      policy: components["schemas"]["ToolPolicy"];
      description: string;
      /** @description Null in a list of connectors. */
      inputSchema?: {
        [key: string]: unknown;
      } | null;
      /** @description Of its description and schema. */
      digest: string;
      change?: components["schemas"]["ToolChange"] | null;
      /** @description For one that has changed: a unified diff. Null in a list of connectors. */
      diff?: string | null;
    };
    /**
     * @description - `allow`: A call waits only where its thread or its credential requires that.
     *     - `ask`: Each call waits for a person.
     *     - `deny`: No model is shown it, and no call is made.
     * @enum {string}
     */
    ToolPolicy: "allow" | "ask" | "deny";
    /**
     * @description What a server has done to a tool since an admin last set its policy.
     *     - `differs`: A member's account was given another definition, which is theirs and so is not shown.
     * @enum {string}
     */
    ToolChange: "new" | "changed" | "differs";
    NewConnector: {
      /** @description Up to 24 lower-case letters, digits, `-` and single `_`, beginning with a letter. */
      name: string;
      /** @description The server's streamable HTTP endpoint. */
      url: string;
      /**
       * @description Sent as `Authorization: Bearer SECRET`, or as the value of `header`. Without one, a server
       *     that asks for OAuth gets each person's own credential.
       */
      secret?: string | null;
      header?: string | null;
      /**
       * @description Use each person's own account, even if the server lists its tools to anyone.
       * @default false
       */
      personal: boolean;
      /** @description For a provider that does not register clients by itself. */
      clientId?: string | null;
      clientSecret?: string | null;
      /**
       * Format: uint32
       * @description How long one call may take, up to 300. 60 by default.
       */
      timeoutSeconds?: number | null;
    };
    /** @description One page of a list. */
    ConnectorPage: {
      items: components["schemas"]["Connector"][];
      /** @description Pass this as `after` for the next page. It is null on the last one. */
      next?: string | null;
    };
    /** @description What is left out stays as it is. For another address, add another connector. */
    ConnectorChange: {
      /**
       * @description By tool. Setting one, even to what it was, marks its `change` as seen.
       * @default {}
       */
      policies: {
        [key: string]: components["schemas"]["ToolPolicy"];
      };
      /**
       * @description By tool, its `digest` as you saw it. If one has changed since, the answer is 409.
       * @default {}
       */
      digests: {
        [key: string]: string;
      };
      /** @description Replaces the shared secret. */
      secret?: string | null;
      clientSecret?: string | null;
      /** Format: uint32 */
      timeoutSeconds?: number | null;
    };
    ConnectionRedirect: {
      /** @description The provider's page. Open it in a browser that is signed in to Byline as the caller. */
      url: string;
    };
    NewConnection: {
      /** @description The thread to come back to. By default, the page of connectors. */
      threadId?: string | null;
    };
    Attachment: {
      /** @description The id of an attached file. */
      id: string;
      /** @description The id of a thread. */
      threadId: string;
      /** @description The id of a member. */
      authorId: string;
      name: string;
      /** @description Read from the content: a kind of image, or else `application/octet-stream`. */
      mediaType: string;
      /** Format: uint */
      bytes: number;
    };
    SsoOffer: {
      /** @description What to call the provider. Null if there is none. */
      name?: string | null;
    };
    SsoRedirect: {
      /** @description Where to send the browser. */
      url: string;
    };
    SsoLink: {
      linked: boolean;
    };
    /** @enum {string} */
    Live: "long-poll" | "sse";
    /** @description The fields of a `chat`. */
    Chat: {
      text: string;
      /** @description A notice wakes no bot. */
      notice?: boolean;
      /** @description In a sandbox run's thread: it is for the agent, which goes on with it. */
      toAgent?: boolean;
      /** @description The id of an entry. */
      replyTo?: string | null;
      attribution?: components["schemas"]["Attribution"] | null;
      handover?: components["schemas"]["Handover"] | null;
      /** @description The one bot that a rule's message or a workflow's instruction is for. Only Byline sets it. */
      to?: string | null;
      /** @description The text is a bot's answer, which the author has shared. Only Byline sets it. */
      shared?: components["schemas"]["SharedAnswer"] | null;
      /** @description The text is a bot's answer that stops short. Only Byline sets it. */
      cut?: components["schemas"]["Cut"] | null;
      /** @description Files that the same author has attached in the same thread. */
      attachments?: string[];
      /** @description With `attribution`: the reactions that it had where it first appeared. */
      importedReactions?: components["schemas"]["ImportedReaction"][];
    };
    ImportedReaction: {
      emoji: string;
      /** Format: uint */
      count: number;
      /**
       * @description As many of those who reacted as are known.
       * @default []
       */
      names: string[];
    };
    /** @description More of an answer that a bot is still writing. It is not stored. */
    DraftText: {
      /** @description The id of a turn or a request. */
      turnId: string;
      /** @description The id of a thread. */
      threadId: string;
      /** @description The id of a member. */
      botId: string;
      /** @description The id of a member. */
      actingFor: string;
      /** @description Whether `text` replaces what came before, instead of adding to it. */
      reset: boolean;
      text: string;
    };
    /** @description The data of a `hint` event. Hints are never stored, and one may be lost. */
    Hint:
      | {
          /** @constant */
          type: "alive";
        }
      | {
          /** @constant */
          type: "active";
          /** @description The id of a member. */
          personId: string;
        }
      | {
          /** @constant */
          type: "typing";
          /** @description The id of a member. */
          personId: string;
          /** @description The id of a thread. */
          threadId: string;
        }
      | {
          /** @constant */
          type: "mark";
          mark: components["schemas"]["Mark"];
        }
      | {
          /** @constant */
          type: "inbox";
        }
      | {
          /** @constant */
          type: "access";
        };
    /** @description Why a request failed. */
    Problem: {
      /** @description The name of the HTTP status. */
      title: string;
      /** Format: uint16 */
      status: number;
      /** @description A stable name for the cause, for programs. */
      code: string;
      /** @description The cause and the remedy, for people. */
      detail: string;
    } & {
      [key: string]: unknown;
    };
    Answers: {
      "POST /join": components["schemas"]["Member"];
      "POST /session": components["schemas"]["Member"];
      "POST /invites": components["schemas"]["Invite"];
      "GET /invites": components["schemas"]["InvitePage"];
      "GET /me": components["schemas"]["Member"];
      "GET /members": components["schemas"]["MemberPage"];
      "GET /members/{id}": components["schemas"]["Member"];
      "PATCH /members/{id}": components["schemas"]["Member"];
      "GET /members/{id}/preview": components["schemas"]["Holdings"];
      "GET /members/{id}/holdings": components["schemas"]["Holdings"];
      "POST /members/{id}/suspend": components["schemas"]["Member"];
      "POST /members/{id}/reactivate": components["schemas"]["Member"];
      "PATCH /members/{id}/profile": components["schemas"]["Member"];
      "DELETE /members/{id}/picture": components["schemas"]["Member"];
      "POST /members/{id}/picture": components["schemas"]["Member"];
      "POST /groups": components["schemas"]["Group"];
      "GET /groups": components["schemas"]["GroupPage"];
      "GET /groups/{id}": components["schemas"]["Group"];
      "PATCH /groups/{id}": components["schemas"]["Group"];
      "POST /groups/{id}/takeover": components["schemas"]["Group"];
      "POST /keys": components["schemas"]["Key"];
      "GET /keys": components["schemas"]["KeyPage"];
      "GET /keys/{id}/holdings": components["schemas"]["Holdings"];
      "POST /bots/{id}/keys": components["schemas"]["Key"];
      "GET /bots/{id}/keys": components["schemas"]["KeyPage"];
      "POST /bots": components["schemas"]["Bot"];
      "GET /bots": components["schemas"]["BotPage"];
      "GET /bots/{id}": components["schemas"]["Bot"];
      "PATCH /bots/{id}": components["schemas"]["Bot"];
      "POST /bots/{id}/transfer": components["schemas"]["Bot"];
      "POST /threads": components["schemas"]["Thread"];
      "GET /threads": components["schemas"]["ThreadPage"];
      "POST /directs": components["schemas"]["Thread"];
      "GET /threads/{id}": components["schemas"]["Thread"];
      "PATCH /threads/{id}": components["schemas"]["Thread"];
      "POST /threads/{id}/resolve": components["schemas"]["Thread"];
      "POST /threads/{id}/reopen": components["schemas"]["Thread"];
      "POST /threads/{id}/entries": components["schemas"]["Appended"];
      "GET /threads/{id}/entries": components["schemas"]["EntryPage"];
      "GET /entries/{id}": components["schemas"]["Entry"];
      "PATCH /entries/{id}": components["schemas"]["Message"];
      "POST /entries/{id}/share": components["schemas"]["Entry"];
      "GET /entries/{id}/why": components["schemas"]["CausePage"];
      "POST /render": components["schemas"]["stringPage"];
      "GET /emoji": components["schemas"]["EmojiPage"];
      "GET /threads/{id}/messages": components["schemas"]["MessagePage"];
      "POST /messages": components["schemas"]["MessagePage"];
      "GET /entries/{id}/versions": components["schemas"]["MessageVersionPage"];
      "POST /entries/{id}/reactions": components["schemas"]["Message"];
      "DELETE /entries/{id}/reactions": components["schemas"]["Message"];
      "POST /threads/{id}/mention-check": components["schemas"]["MentionCheck"];
      "POST /presence": components["schemas"]["Presence"];
      "POST /runs": components["schemas"]["Run"];
      "GET /runs": components["schemas"]["RunPage"];
      "GET /unfinished-runs": components["schemas"]["RunPage"];
      "GET /runs/{id}": components["schemas"]["Run"];
      "POST /runs/{id}/cancel": components["schemas"]["Run"];
      "GET /usage": components["schemas"]["Usage"];
      "POST /kinds": components["schemas"]["Kind"];
      "GET /kinds": components["schemas"]["KindPage"];
      "PATCH /kinds/{name}": components["schemas"]["Kind"];
      "POST /artifacts": components["schemas"]["ArtifactInfo"];
      "GET /artifacts": components["schemas"]["ArtifactInfoPage"];
      "GET /artifacts/{id}": components["schemas"]["Artifact"];
      "PATCH /artifacts/{id}": components["schemas"]["ArtifactInfo"];
      "POST /artifacts/{id}/edits": components["schemas"]["ArtifactInfo"];
      "POST /artifacts/{id}/restore": components["schemas"]["ArtifactInfo"];
      "POST /artifacts/{id}/revert": components["schemas"]["ArtifactInfo"];
      "POST /artifacts/{id}/archive": components["schemas"]["ArtifactInfo"];
      "POST /artifacts/{id}/unarchive": components["schemas"]["ArtifactInfo"];
      "GET /artifacts/{id}/revisions": components["schemas"]["RevisionPage"];
      "GET /artifacts/{id}/diff": components["schemas"]["Diff"];
      "GET /artifacts/{id}/blame": components["schemas"]["BlameSpanPage"];
      "POST /artifacts/{id}/merge": components["schemas"]["Merge"];
      "POST /proposals": components["schemas"]["Proposal"];
      "GET /proposals": components["schemas"]["ProposalPage"];
      "GET /proposals/{id}": components["schemas"]["ProposalDetail"];
      "POST /proposals/{id}/accept": components["schemas"]["Proposal"];
      "POST /proposals/{id}/release": components["schemas"]["Proposal"];
      "POST /proposals/{id}/reject": components["schemas"]["Proposal"];
      "POST /proposals/{id}/withdraw": components["schemas"]["Proposal"];
      "POST /feedback": components["schemas"]["Feedback"];
      "GET /feedback": components["schemas"]["FeedbackPage"];
      "GET /search": components["schemas"]["HitPage"];
      "GET /tools": components["schemas"]["ToolInfoPage"];
      "POST /tools/{name}": unknown;
      "POST /models": components["schemas"]["Model"];
      "GET /models": components["schemas"]["ModelPage"];
      "PATCH /models/{name}": components["schemas"]["Model"];
      "POST /models/{name}/test": components["schemas"]["ModelTest"];
      "GET /providers": components["schemas"]["ProviderInfoPage"];
      "GET /threads/{id}/turns": components["schemas"]["TurnPage"];
      "POST /threads/{id}/stop": components["schemas"]["TurnPage"];
      "POST /turns/{id}/stop": components["schemas"]["Turn"];
      "GET /turns/{id}/calls": components["schemas"]["ToolCallPage"];
      "GET /activity": components["schemas"]["ActivityPage"];
      "POST /turns/{id}/undo": components["schemas"]["UndoneTurn"];
      "GET /calls": components["schemas"]["CallPage"];
      "GET /calls/{id}": components["schemas"]["Call"];
      "POST /calls/{id}/approve": components["schemas"]["Call"];
      "POST /calls/{id}/reject": components["schemas"]["Call"];
      "GET /requests": components["schemas"]["RequestPage"];
      "POST /requests/{id}/reply": components["schemas"]["Entry"];
      "POST /requests/{id}/decline": components["schemas"]["Turn"];
      "POST /requests/{id}/extend": components["schemas"]["Request"];
      "POST /secrets": components["schemas"]["Secret"];
      "GET /secrets": components["schemas"]["SecretPage"];
      "POST /budgets": components["schemas"]["Budget"];
      "GET /budgets": components["schemas"]["BudgetPage"];
      "PATCH /budgets/{id}": components["schemas"]["Budget"];
      "POST /rules": components["schemas"]["Rule"];
      "GET /rules": components["schemas"]["RulePage"];
      "POST /rules/{name}/versions": components["schemas"]["Rule"];
      "GET /rules/{name}/versions": components["schemas"]["RuleVersionPage"];
      "GET /rules/{name}": components["schemas"]["Rule"];
      "POST /rules/{name}/pause": components["schemas"]["Rule"];
      "POST /rules/{name}/resume": components["schemas"]["Rule"];
      "PATCH /rules/{name}/grant": components["schemas"]["Rule"];
      "POST /rules/{name}/secret": components["schemas"]["Rule"];
      "POST /rules/{name}/webhook": components["schemas"]["Delivery"];
      "POST /rules/{name}/runs": components["schemas"]["RuleRun"];
      "GET /rules/{name}/runs": components["schemas"]["RuleRunPage"];
      "GET /rules/{name}/dropped": components["schemas"]["DroppedPage"];
      "GET /rule-runs/{id}": components["schemas"]["RuleRun"];
      "POST /rule-runs/{id}/retry": components["schemas"]["RuleRun"];
      "POST /rule-runs/{id}/skip": components["schemas"]["RuleRun"];
      "POST /rule-runs/{id}/cancel": components["schemas"]["RuleRun"];
      "POST /rule-drafts/check": components["schemas"]["RuleCheck"];
      "POST /rule-drafts/preview": components["schemas"]["RulePreview"];
      "GET /rule-drafts/examples": components["schemas"]["RuleExamplePage"];
      "GET /approvals": components["schemas"]["ApprovalPage"];
      "GET /approvals/{id}": components["schemas"]["Approval"];
      "POST /approvals/{id}/approve": components["schemas"]["Approval"];
      "POST /approvals/{id}/reject": components["schemas"]["Approval"];
      "POST /destinations": components["schemas"]["Destination"];
      "GET /destinations": components["schemas"]["DestinationPage"];
      "POST /environments": components["schemas"]["Environment"];
      "GET /environments": components["schemas"]["EnvironmentPage"];
      "POST /environments/{name}/revisions": components["schemas"]["Environment"];
      "GET /environment-presets": components["schemas"]["PresetPage"];
      "GET /environments/{name}": components["schemas"]["Environment"];
      "POST /secrets/{id}/approvals": components["schemas"]["Secret"];
      "POST /guardrails": components["schemas"]["Guardrail"];
      "GET /guardrails": components["schemas"]["GuardrailPage"];
      "POST /access/explain": components["schemas"]["Explanation"];
      "POST /threads/{id}/explain": components["schemas"]["Explanation"];
      "GET /access/audience": components["schemas"]["Audience"];
      "GET /access/who": components["schemas"]["EntitledPage"];
      "GET /audit": components["schemas"]["AuditItemPage"];
      "POST /entries/{id}/redact": components["schemas"]["Entry"];
      "POST /artifacts/{id}/redact": components["schemas"]["Erasure"];
      "POST /proposals/{id}/redact": components["schemas"]["Erasure"];
      "POST /grants": components["schemas"]["Grant"];
      "GET /grants": components["schemas"]["GrantPage"];
      "POST /rules/{name}/access": components["schemas"]["Grant"];
      "POST /access/takeover": components["schemas"]["Grant"];
      "GET /inbox": components["schemas"]["InboxItemPage"];
      "GET /inbox/{id}": components["schemas"]["InboxItem"];
      "GET /marks": components["schemas"]["MarkPage"];
      "GET /recent-threads": components["schemas"]["RecentThreadPage"];
      "GET /threads/{id}/mark": components["schemas"]["Mark"];
      "PATCH /threads/{id}/mark": components["schemas"]["Mark"];
      "GET /forwarding": components["schemas"]["Forwarding"];
      "POST /forwarding": components["schemas"]["Forwarding"];
      "PATCH /forwarding": components["schemas"]["Forwarding"];
      "POST /forwarding/hosts": components["schemas"]["Forwarding"];
      "POST /push/key": components["schemas"]["PushKey"];
      "POST /push/devices": components["schemas"]["PushDevice"];
      "GET /push/devices": components["schemas"]["PushDevicePage"];
      "POST /connectors": components["schemas"]["Connector"];
      "GET /connectors": components["schemas"]["ConnectorPage"];
      "GET /connectors/{name}": components["schemas"]["Connector"];
      "PATCH /connectors/{name}": components["schemas"]["Connector"];
      "POST /connectors/{name}/test": components["schemas"]["Connector"];
      "POST /connectors/{name}/connection": components["schemas"]["ConnectionRedirect"];
      "GET /attachments/{id}": components["schemas"]["Attachment"];
      "POST /threads/{id}/attachments": components["schemas"]["Attachment"];
      "GET /sso": components["schemas"]["SsoOffer"];
      "POST /sso/sign-in": components["schemas"]["SsoRedirect"];
      "POST /sso/link": components["schemas"]["SsoRedirect"];
      "GET /sso/link": components["schemas"]["SsoLink"];
      "POST /mcp": Record<string, never>;
      "GET /threads/{id}/stream": components["schemas"]["Entry"][];
      "GET /stream": components["schemas"]["Entry"][];
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type Member = components["schemas"]["Member"];
export type PrincipalKind = components["schemas"]["PrincipalKind"];
export type Role = components["schemas"]["Role"];
export type Join = components["schemas"]["Join"];
export type SignIn = components["schemas"]["SignIn"];
export type PasswordChange = components["schemas"]["PasswordChange"];
export type Invite = components["schemas"]["Invite"];
export type NewInvite = components["schemas"]["NewInvite"];
export type InvitePage = components["schemas"]["InvitePage"];
export type MemberPage = components["schemas"]["MemberPage"];
export type MemberChange = components["schemas"]["MemberChange"];
export type Holdings = components["schemas"]["Holdings"];
export type Key = components["schemas"]["Key"];
export type KeyScope = components["schemas"]["KeyScope"];
export type Run = components["schemas"]["Run"];
export type RunKind = components["schemas"]["RunKind"];
export type RunStatus = components["schemas"]["RunStatus"];
export type PatchInfo = components["schemas"]["PatchInfo"];
export type Grant = components["schemas"]["Grant"];
export type GrantLevel = components["schemas"]["GrantLevel"];
export type Succession = components["schemas"]["Succession"];
export type Nothing = components["schemas"]["Nothing"];
export type ProfileChange = components["schemas"]["ProfileChange"];
export type Group = components["schemas"]["Group"];
export type NewGroup = components["schemas"]["NewGroup"];
export type GroupPage = components["schemas"]["GroupPage"];
export type GroupChange = components["schemas"]["GroupChange"];
export type NewKey = components["schemas"]["NewKey"];
export type KeyPage = components["schemas"]["KeyPage"];
export type Bot = components["schemas"]["Bot"];
export type Trigger = components["schemas"]["Trigger"];
export type WritePolicy = components["schemas"]["WritePolicy"];
export type Tool = components["schemas"]["Tool"];
export type NewBot = components["schemas"]["NewBot"];
export type BotPage = components["schemas"]["BotPage"];
export type BotChange = components["schemas"]["BotChange"];
export type BotTransfer = components["schemas"]["BotTransfer"];
export type Thread = components["schemas"]["Thread"];
export type NewThread = components["schemas"]["NewThread"];
export type NewDirect = components["schemas"]["NewDirect"];
export type ThreadPage = components["schemas"]["ThreadPage"];
export type ThreadChange = components["schemas"]["ThreadChange"];
export type Appended = components["schemas"]["Appended"];
export type Entry = components["schemas"]["Entry"];
export type Via = components["schemas"]["Via"];
export type ViaKind = components["schemas"]["ViaKind"];
export type Payload = components["schemas"]["Payload"];
export type Payloads = components["schemas"]["Payloads"];
export type EntryPage = components["schemas"]["EntryPage"];
export type Order = components["schemas"]["Order"];
export type NewShare = components["schemas"]["NewShare"];
export type CausePage = components["schemas"]["CausePage"];
export type Cause = components["schemas"]["Cause"];
export type StringPage = components["schemas"]["stringPage"];
export type Texts = components["schemas"]["Texts"];
export type TextStyle = components["schemas"]["TextStyle"];
export type EmojiPage = components["schemas"]["EmojiPage"];
export type Emoji = components["schemas"]["Emoji"];
export type MessagePage = components["schemas"]["MessagePage"];
export type Message = components["schemas"]["Message"];
export type Attribution = components["schemas"]["Attribution"];
export type Handover = components["schemas"]["Handover"];
export type SharedAnswer = components["schemas"]["SharedAnswer"];
export type Cut = components["schemas"]["Cut"];
export type Reaction = components["schemas"]["Reaction"];
export type SideThread = components["schemas"]["SideThread"];
export type MessageIds = components["schemas"]["MessageIds"];
export type MessageVersionPage = components["schemas"]["MessageVersionPage"];
export type MessageVersion = components["schemas"]["MessageVersion"];
export type MessageText = components["schemas"]["MessageText"];
export type ReactionChoice = components["schemas"]["ReactionChoice"];
export type MentionCheck = components["schemas"]["MentionCheck"];
export type Presence = components["schemas"]["Presence"];
export type PresenceReport = components["schemas"]["PresenceReport"];
export type NewRun = components["schemas"]["NewRun"];
export type RunPage = components["schemas"]["RunPage"];
export type Usage = components["schemas"]["Usage"];
export type TokenCount = components["schemas"]["TokenCount"];
export type UsageItem = components["schemas"]["UsageItem"];
export type Grouping = components["schemas"]["Grouping"];
export type Kind = components["schemas"]["Kind"];
export type Format = components["schemas"]["Format"];
export type NewKind = components["schemas"]["NewKind"];
export type KindPage = components["schemas"]["KindPage"];
export type KindChange = components["schemas"]["KindChange"];
export type ArtifactInfo = components["schemas"]["ArtifactInfo"];
export type NewArtifact = components["schemas"]["NewArtifact"];
export type ArtifactInfoPage = components["schemas"]["ArtifactInfoPage"];
export type Artifact = components["schemas"]["Artifact"];
export type ArtifactChange = components["schemas"]["ArtifactChange"];
export type NewEdit = components["schemas"]["NewEdit"];
export type Replacement = components["schemas"]["Replacement"];
export type Restore = components["schemas"]["Restore"];
export type Revert = components["schemas"]["Revert"];
export type RevisionPage = components["schemas"]["RevisionPage"];
export type Revision = components["schemas"]["Revision"];
export type Diff = components["schemas"]["Diff"];
export type BlameSpanPage = components["schemas"]["BlameSpanPage"];
export type BlameSpan = components["schemas"]["BlameSpan"];
export type Merge = components["schemas"]["Merge"];
export type Conflict = components["schemas"]["Conflict"];
export type MergeRequest = components["schemas"]["MergeRequest"];
export type Choice = components["schemas"]["Choice"];
export type Proposal = components["schemas"]["Proposal"];
export type ProposalStatus = components["schemas"]["ProposalStatus"];
export type NewProposal = components["schemas"]["NewProposal"];
export type ProposalPage = components["schemas"]["ProposalPage"];
export type ProposalDetail = components["schemas"]["ProposalDetail"];
export type Audience = components["schemas"]["Audience"];
export type Installation = components["schemas"]["Installation"];
export type RuleCheck = components["schemas"]["RuleCheck"];
export type Mistake = components["schemas"]["Mistake"];
export type Binding = components["schemas"]["Binding"];
export type NameKind = components["schemas"]["NameKind"];
export type Acceptance = components["schemas"]["Acceptance"];
export type Rejection = components["schemas"]["Rejection"];
export type Feedback = components["schemas"]["Feedback"];
export type Rating = components["schemas"]["Rating"];
export type NewFeedback = components["schemas"]["NewFeedback"];
export type FeedbackPage = components["schemas"]["FeedbackPage"];
export type HitPage = components["schemas"]["HitPage"];
export type Hit = components["schemas"]["Hit"];
export type HitKind = components["schemas"]["HitKind"];
export type ToolInfoPage = components["schemas"]["ToolInfoPage"];
export type ToolInfo = components["schemas"]["ToolInfo"];
export type Model = components["schemas"]["Model"];
export type Provider = components["schemas"]["Provider"];
export type ModelApi = components["schemas"]["ModelApi"];
export type ModelSetting = components["schemas"]["ModelSetting"];
export type ModelTest = components["schemas"]["ModelTest"];
export type ModelLack = components["schemas"]["ModelLack"];
export type NewModel = components["schemas"]["NewModel"];
export type ModelPage = components["schemas"]["ModelPage"];
export type ModelChange = components["schemas"]["ModelChange"];
export type ProviderInfoPage = components["schemas"]["ProviderInfoPage"];
export type ProviderInfo = components["schemas"]["ProviderInfo"];
export type TurnPage = components["schemas"]["TurnPage"];
export type Turn = components["schemas"]["Turn"];
export type TurnStatus = components["schemas"]["TurnStatus"];
export type ToolCallPage = components["schemas"]["ToolCallPage"];
export type ToolCall = components["schemas"]["ToolCall"];
export type ActivityPage = components["schemas"]["ActivityPage"];
export type Activity = components["schemas"]["Activity"];
export type ActivityKind = components["schemas"]["ActivityKind"];
export type ActivityCall = components["schemas"]["ActivityCall"];
export type CallOutcome = components["schemas"]["CallOutcome"];
export type ActivityChange = components["schemas"]["ActivityChange"];
export type UndoneTurn = components["schemas"]["UndoneTurn"];
export type CallPage = components["schemas"]["CallPage"];
export type Call = components["schemas"]["Call"];
export type ApprovalStatus = components["schemas"]["ApprovalStatus"];
export type CallApproval = components["schemas"]["CallApproval"];
export type RequestPage = components["schemas"]["RequestPage"];
export type Request = components["schemas"]["Request"];
export type Reply = components["schemas"]["Reply"];
export type Decline = components["schemas"]["Decline"];
export type Secret = components["schemas"]["Secret"];
export type NewSecret = components["schemas"]["NewSecret"];
export type SecretPage = components["schemas"]["SecretPage"];
export type Budget = components["schemas"]["Budget"];
export type Period = components["schemas"]["Period"];
export type NewBudget = components["schemas"]["NewBudget"];
export type BudgetChange = components["schemas"]["BudgetChange"];
export type Cap = components["schemas"]["Cap"];
export type BudgetPage = components["schemas"]["BudgetPage"];
export type Rule = components["schemas"]["Rule"];
export type RuleOrigin = components["schemas"]["RuleOrigin"];
export type Spark = components["schemas"]["Spark"];
export type Right = components["schemas"]["Right"];
export type RuleSource = components["schemas"]["RuleSource"];
export type NewRuleVersion = components["schemas"]["NewRuleVersion"];
export type RulePage = components["schemas"]["RulePage"];
export type RuleVersionPage = components["schemas"]["RuleVersionPage"];
export type RuleVersion = components["schemas"]["RuleVersion"];
export type RuleGrant = components["schemas"]["RuleGrant"];
export type WebhookSecret = components["schemas"]["WebhookSecret"];
export type Delivery = components["schemas"]["Delivery"];
export type DropReason = components["schemas"]["DropReason"];
export type RuleRun = components["schemas"]["RuleRun"];
export type StepRecord = components["schemas"]["StepRecord"];
export type StepStatus = components["schemas"]["StepStatus"];
export type ManualRun = components["schemas"]["ManualRun"];
export type RuleRunPage = components["schemas"]["RuleRunPage"];
export type DroppedPage = components["schemas"]["DroppedPage"];
export type Dropped = components["schemas"]["Dropped"];
export type RulePreview = components["schemas"]["RulePreview"];
export type Foreseen = components["schemas"]["Foreseen"];
export type PreviewRequest = components["schemas"]["PreviewRequest"];
export type RuleExamplePage = components["schemas"]["RuleExamplePage"];
export type RuleExample = components["schemas"]["RuleExample"];
export type ApprovalPage = components["schemas"]["ApprovalPage"];
export type Approval = components["schemas"]["Approval"];
export type Verdict = components["schemas"]["Verdict"];
export type Destination = components["schemas"]["Destination"];
export type NewDestination = components["schemas"]["NewDestination"];
export type DestinationPage = components["schemas"]["DestinationPage"];
export type Environment = components["schemas"]["Environment"];
export type Agent = components["schemas"]["Agent"];
export type Protocol = components["schemas"]["Protocol"];
export type Repository = components["schemas"]["Repository"];
export type Forge = components["schemas"]["Forge"];
export type Limits = components["schemas"]["Limits"];
export type NewEnvironment = components["schemas"]["NewEnvironment"];
export type NewEnvironmentRevision = components["schemas"]["NewEnvironmentRevision"];
export type EnvironmentPage = components["schemas"]["EnvironmentPage"];
export type PresetPage = components["schemas"]["PresetPage"];
export type Preset = components["schemas"]["Preset"];
export type SecretApproval = components["schemas"]["SecretApproval"];
export type Guardrail = components["schemas"]["Guardrail"];
export type NewGuardrail = components["schemas"]["NewGuardrail"];
export type GuardrailPage = components["schemas"]["GuardrailPage"];
export type Explanation = components["schemas"]["Explanation"];
export type Reason = components["schemas"]["Reason"];
export type AccessException = components["schemas"]["AccessException"];
export type AccessQuestion = components["schemas"]["AccessQuestion"];
export type EntitledPage = components["schemas"]["EntitledPage"];
export type Entitled = components["schemas"]["Entitled"];
export type AuditItemPage = components["schemas"]["AuditItemPage"];
export type AuditItem = components["schemas"]["AuditItem"];
export type Outcome = components["schemas"]["Outcome"];
export type ExportFormat = components["schemas"]["ExportFormat"];
export type Redaction = components["schemas"]["Redaction"];
export type Erasure = components["schemas"]["Erasure"];
export type TextRedaction = components["schemas"]["TextRedaction"];
export type NewGrant = components["schemas"]["NewGrant"];
export type NewRuleAccess = components["schemas"]["NewRuleAccess"];
export type GrantPage = components["schemas"]["GrantPage"];
export type Takeover = components["schemas"]["Takeover"];
export type InboxItemPage = components["schemas"]["InboxItemPage"];
export type InboxItem = components["schemas"]["InboxItem"];
export type InboxKind = components["schemas"]["InboxKind"];
export type MarkPage = components["schemas"]["MarkPage"];
export type Mark = components["schemas"]["Mark"];
export type Notify = components["schemas"]["Notify"];
export type RecentThreadPage = components["schemas"]["RecentThreadPage"];
export type RecentThread = components["schemas"]["RecentThread"];
export type MarkChange = components["schemas"]["MarkChange"];
export type Forwarding = components["schemas"]["Forwarding"];
export type ForwardKind = components["schemas"]["ForwardKind"];
export type NewForwarding = components["schemas"]["NewForwarding"];
export type ForwardingChange = components["schemas"]["ForwardingChange"];
export type ForwardingHosts = components["schemas"]["ForwardingHosts"];
export type PushKey = components["schemas"]["PushKey"];
export type PushDevice = components["schemas"]["PushDevice"];
export type NewPushDevice = components["schemas"]["NewPushDevice"];
export type PushDevicePage = components["schemas"]["PushDevicePage"];
export type Connector = components["schemas"]["Connector"];
export type ConnectorCredential = components["schemas"]["ConnectorCredential"];
export type ConnectorTool = components["schemas"]["ConnectorTool"];
export type ToolPolicy = components["schemas"]["ToolPolicy"];
export type ToolChange = components["schemas"]["ToolChange"];
export type NewConnector = components["schemas"]["NewConnector"];
export type ConnectorPage = components["schemas"]["ConnectorPage"];
export type ConnectorChange = components["schemas"]["ConnectorChange"];
export type ConnectionRedirect = components["schemas"]["ConnectionRedirect"];
export type NewConnection = components["schemas"]["NewConnection"];
export type Attachment = components["schemas"]["Attachment"];
export type SsoOffer = components["schemas"]["SsoOffer"];
export type SsoRedirect = components["schemas"]["SsoRedirect"];
export type SsoLink = components["schemas"]["SsoLink"];
export type Live = components["schemas"]["Live"];
export type Chat = components["schemas"]["Chat"];
export type ImportedReaction = components["schemas"]["ImportedReaction"];
export type DraftText = components["schemas"]["DraftText"];
export type Hint = components["schemas"]["Hint"];
export type Problem = components["schemas"]["Problem"];
export type Answers = components["schemas"]["Answers"];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
