//! Training and evaluation, the same for every architecture.

mod agreement;
mod bootstrap;
mod calibrate;
mod config;
mod error;
mod evaluate;
mod events;
mod experiment;
mod feed;
mod metrics;
mod optimizer;
mod presets;
mod ranking;
mod run;
mod timing;
mod trainer;
mod whereabouts;

pub use agreement::Agreement;
pub use bootstrap::{Estimate, Estimates, Parts};
pub use config::{Config, Metric};
pub use error::{Error, Result};
pub use evaluate::{
    CurveFigures, CurveRow, Difference, Evaluator, FaceRow, Meshes, Method, PartRow, Row, ScanRow, Stored, scans_in,
};
pub use experiment::{Event, Experiment, Report};
pub use feed::labels_of;
pub use metrics::{Counts, Figures};
pub use optimizer::Optimizer;
pub use presets::Request;
pub use ranking::Ranking;
pub use run::is_run_checkpoint;
pub use timing::{Seconds, Stopwatch};
pub use trainer::{Epoch, Outcome, Trainer};
