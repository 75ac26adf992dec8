//! The `sfd` command.
fn main() {}
