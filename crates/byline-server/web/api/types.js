// The API's answers, as far as the pages read them. Kinds and statuses are sets that grow.

/** @typedef {"viewer" | "member" | "admin" | "owner"} Role */

/**
 * @typedef {object} Member
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {Role | null} role
 * @property {string} [removedAt]
 */

/**
 * @typedef {object} Thread
 * @property {string} id
 * @property {string} title
 * @property {boolean} private
 * @property {boolean} suggest
 * @property {boolean} resolved
 * @property {string} createdBy
 * @property {string} createdAt
 * @property {string} [parentThreadId]
 * @property {string} [runId]
 */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} kind
 * @property {string} status
 * @property {string} [environment]
 * @property {{branch: string | null}} [patch]
 */

/**
 * @typedef {object} Grant
 * @property {string} id
 * @property {string} principalId
 * @property {"viewer" | "editor"} level
 */

/**
 * A transcript's fields are whatever its writer sent, so each is checked where it is read.
 * @typedef {{type: string} & Record<string, unknown>} Payload
 */

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {number} seq
 * @property {string} ts
 * @property {string} [threadId]
 * @property {string} [resourceId]
 * @property {string} authorId
 * @property {string} [actingFor]
 * @property {{kind: string, id: string}} via
 * @property {Payload} payload
 */

/**
 * @typedef {object} Turn
 * @property {string} id
 * @property {string} status
 * @property {string} botId
 * @property {string} principalId
 */

/**
 * More of an answer that a bot is still writing.
 * @typedef {object} DraftText
 * @property {string} turnId
 * @property {boolean} reset
 * @property {string} text
 */

/**
 * @typedef {object} ToolCall
 * @property {unknown} arguments
 * @property {string | null} result
 */

/**
 * The pages call an artifact a document.
 * @typedef {object} ArtifactInfo
 * @property {string} id
 * @property {string} kind
 * @property {string} name
 * @property {number} version
 * @property {boolean} private
 * @property {boolean} archived
 * @property {string[]} reviewerIds
 * @property {string} createdBy
 * @property {string} updatedAt
 */

/** @typedef {ArtifactInfo & {content: unknown}} Artifact */

/**
 * @typedef {object} Revision
 * @property {number} version
 * @property {string} ts
 * @property {string} authorId
 * @property {string} [actingFor]
 * @property {string} [acceptedBy]
 * @property {string} [proposalId]
 * @property {boolean} amended
 */

/**
 * @typedef {object} Proposal
 * @property {string} id
 * @property {string} status
 * @property {string} authorId
 * @property {string} [actingFor]
 * @property {string | null} artifactId
 * @property {string} kind
 * @property {string} name
 * @property {number | null} baseVersion
 * @property {string | null} rationale
 * @property {string} [threadId]
 * @property {string} createdAt
 * @property {string} [decidedBy]
 * @property {string} [reason]
 * @property {number} [version]
 */

/** @typedef {Proposal & {content: unknown, diff: string, mayAccept: boolean}} ProposalDetail */

/**
 * @typedef {object} InboxItem
 * @property {string} id The id of the entry that raised it.
 * @property {string} kind
 * @property {string} ts
 * @property {string} authorId
 * @property {string} [actingFor]
 * @property {string} title
 * @property {string} text
 * @property {string | null} threadId
 * @property {string | null} proposalId
 * @property {string | null} approvalId
 * @property {string | null} runId
 * @property {string | null} ruleRunId
 */

/**
 * @typedef {object} Mark
 * @property {string} threadId
 * @property {boolean} pinned
 * @property {boolean} muted
 * @property {number} readSeq
 * @property {number} unread
 * @property {number} lastSeq
 */

/** @typedef {{id: string, name: string, mediaType: string, bytes: number}} Attachment */

/**
 * A link in a chain of causes. It has no entry if it stands for links that the reader may not see.
 * @typedef {{entry: Entry | null, authority: string | null}} Cause
 */

/**
 * @typedef {object} Hit
 * @property {string} kind
 * @property {string} title
 * @property {string} snippet
 * @property {string} [threadId]
 * @property {string} [entryId]
 * @property {string} [artifactId]
 * @property {string} authorId
 * @property {string} ts
 */

/**
 * @template T
 * @typedef {{items: T[], next: string | null}} Page
 */

export {};
