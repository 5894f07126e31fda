//! The scripts that work on a run's repository from inside a sandbox.

macro_rules! script {
    ($name:literal) => {
        concat!(include_str!("scripts/prelude.sh"), include_str!($name))
    };
}

pub(super) const NOTE_SET_UP: &str = script!("scripts/note_set_up.sh");
pub(super) const MAKE_PATCH: &str = script!("scripts/make_patch.sh");
pub(super) const ADVANCE: &str = script!("scripts/advance.sh");
pub(super) const APPLY: &str = "git apply --whitespace=nowarn /run/byline/earlier.patch";

/// The words that run a script with these arguments.
pub(super) fn shell(script: &str, arguments: &[&str]) -> Vec<String> {
    ["/bin/sh", "-c", script, "sh"].iter().chain(arguments).map(|word| (*word).into()).collect()
}
