//! What `check` has found.

use crate::text::output::Output;
use crate::text::terminal::printable;

/// Prints each finding as it is made.
pub struct Findings {
    pub output: Output,
    pub count: u64,
}

impl Findings {
    /// A reader that has left must not turn findings into a success.
    pub fn add(&mut self, finding: &str) {
        self.count += 1;
        let _ = self.output.write_lines((printable(finding) + "\n").as_bytes());
    }
}
