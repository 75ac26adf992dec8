//! The `sfd` command, as a user runs it.

mod completing;
mod curves;
mod devices;
mod evaluation;
mod experiments;
mod faces;
mod features;
mod files;
mod folders;
mod inputs;
mod large;
mod measured;
mod meshes;
mod predictions;
mod released;
mod research;
mod runs;
mod scenes;
mod systems;
mod tiles;
mod training;
mod viewing;
mod workshop;
