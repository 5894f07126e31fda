use std::sync::Arc;

use byline_access::{Action, Permit, Subject};

fn forge(subject: Arc<Subject>) -> Permit {
    Permit { subject, action: Action::PostMessage }
}

fn main() {}
