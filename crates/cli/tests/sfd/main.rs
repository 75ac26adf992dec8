//! The `sfd` command, as a user runs it.

mod devices;
mod evaluation;
mod files;
mod training;
mod viewing;
mod workshop;
