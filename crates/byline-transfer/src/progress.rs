//! The progress bar.

use indicatif::{ProgressBar, ProgressStyle};

/// A bar on standard error. It is drawn only on a terminal, and cleared when it is dropped.
pub fn bar(doing: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}%, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps as u64).with_style(style).with_prefix(doing)
}
