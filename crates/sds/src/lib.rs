//! SDS-Complete (Kasten, Rahamim and Chechik, NeurIPS 2023): a signed distance field is held to what a sensor saw, while
//! a text-to-image [`Diffusion`] model pulls its renders from other sides towards a prompt.
//!
//! All is in the unit space of an [`Observation`](sfd_complete::Observation).

mod batch;
mod cameras;
mod field;
mod losses;
mod render;
mod run;
mod settings;
mod state;

pub use batch::Batch;
pub use field::Fields;
pub use losses::Losses;
pub use run::Run;
pub use settings::Settings;

/// A picture of the shape so far, and what it should show.
#[derive(Clone, Copy, Debug)]
pub struct Render<'a> {
    /// Red, green and blue from 0 to 1, row by row from the top.
    pub pixels: &'a [f32],
    /// The pixels along each side.
    pub side: usize,
    /// With the side that it is seen from, as in "an old chair, back view".
    pub prompt: &'a str,
    /// The scale of classifier-free guidance.
    pub guidance: f64,
    /// For the noise and its level, so that a run can be repeated.
    pub seed: u64,
}

/// A frozen text-to-image model.
pub trait Diffusion {
    /// The gradient of the score distillation loss with respect to each of the render's numbers, or why there is none.
    fn gradient(&mut self, render: &Render) -> Result<Vec<f32>, String>;
}

/// Why a run stopped.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the diffusion model: {0}")]
    Diffusion(String),
    #[error("settings: {0}")]
    Settings(String),
    #[error("it is not the state of a run with this input, prompt, seed and settings; delete it to start anew")]
    OtherState,
    #[error("the field lost the object; lower the rate or the weight of distillation")]
    Diverged,
}
