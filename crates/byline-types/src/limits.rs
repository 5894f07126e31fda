//! The stated limits. Past one of them, a request is refused before any work is done.

const MIB: usize = 1024 * 1024;

pub const ENTRY_BYTES: usize = MIB;
pub const BATCH_ENTRIES: usize = 1_000;
pub const ARTIFACT_BYTES: usize = 8 * MIB;
/// Replacements, or JSON Patch operations, in one edit.
pub const EDIT_STEPS: usize = 1_000;
/// A rationale, a reason or a comment.
pub const REMARK_BYTES: usize = 16 * 1024;
pub const REQUEST_BYTES: usize = 32 * MIB;
/// A webhook's body. GitHub sends up to 25 MB, most of which can be short paths of files.
pub const DELIVERY_BYTES: usize = 25 * MIB;
pub const DELIVERY_VALUES: usize = 2_500_000;
pub const JSON_DEPTH: usize = 64;
/// A parsed value takes some thirty times the bytes of its shortest text.
pub const JSON_VALUES: usize = 1_000_000;
/// In one message.
pub const ATTACHMENTS: usize = 20;
/// Different emoji on one message.
pub const REACTIONS: usize = 50;
pub const EDITS: usize = 200;
pub const PICTURE_BYTES: usize = 256 * 1024;

pub const PAGE_DEFAULT: usize = 100;
pub const PAGE_MAX: usize = 1_000;
/// A page of entries ends early once it holds this much, which bounds a reader's memory.
pub const PAGE_BYTES: usize = 4 * MIB;

pub const NAME_CHARS: usize = 64;
pub const TITLE_CHARS: usize = 200;
/// For values that a caller chooses as identifiers: idempotency keys and producer ids.
pub const LABEL_BYTES: usize = 255;
pub const SCOPE_THREADS: usize = 100;
pub const DESCRIPTION_CHARS: usize = 500;
pub const GROUP_MEMBERS: usize = 1_000;
pub const INVITE_USES: u32 = 1_000;
pub const DIRECT_MEMBERS: usize = 50;
/// How deep threads nest, and how long a chain of work with no person in it may grow.
pub const DEPTH: u32 = 8;
