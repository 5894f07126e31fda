//! Markdown, rendered for a page.

use super::Page;

request! {
    pub struct Texts {
        /// Up to 1000.
        pub texts: Vec<String>,
    }
}

routes! {
    /// Renders Markdown as sanitized HTML that loads nothing. It stores nothing.
    RENDER: Post "/render", ((), Texts) -> 200 Page<String>;
}
