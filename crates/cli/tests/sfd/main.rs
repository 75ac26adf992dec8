//! The `sfd` command, as a user runs it.

mod curves;
mod devices;
mod evaluation;
mod experiments;
mod faces;
mod features;
mod files;
mod inputs;
mod large;
mod released;
mod runs;
mod training;
mod viewing;
mod workshop;
