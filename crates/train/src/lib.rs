//! Training and evaluation, the same for every architecture.

mod calibrate;
mod config;
mod error;
mod evaluate;
mod events;
mod feed;
mod metrics;
mod optimizer;
mod presets;
mod run;
mod trainer;

pub use config::{Config, Metric};
pub use error::{Error, Result};
pub use evaluate::{Evaluator, Row};
pub use metrics::{Counts, Figures};
pub use presets::Request;
pub use trainer::{Epoch, Outcome, Trainer};
