//! A run's state as a safetensors file, to resume from.

use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use sfd_ops::values;

use crate::{Error, Run};

const GROUPS: [&str; 3] = ["weight", "mean", "square"];

impl Run<'_> {
    /// All that [`Self::resume`] needs.
    pub fn state(&self) -> Vec<u8> {
        let groups = GROUPS.iter().zip([&self.fields.tensors, &self.moments[0], &self.moments[1]]);
        let named = groups.flat_map(|(group, tensors)| {
            tensors.iter().enumerate().map(move |(i, t)| (format!("{group}.{i}"), t.dims(), values(t.clone())))
        });
        let named = Vec::from_iter(named);
        let views = named.iter().map(|(name, shape, numbers)| {
            (
                name,
                TensorView::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(numbers))
                    .expect("the shape is theirs"),
            )
        });
        let notes = [("run".into(), self.identity()), ("done".into(), self.done.to_string())];
        safetensors::serialize(views, Some(notes.into())).expect("the tensors are whole")
    }

    /// Goes on from the [`state`](Self::state) of the same run.
    pub fn resume(&mut self, state: &[u8]) -> Result<(), Error> {
        let (_, header) = SafeTensors::read_metadata(state).map_err(|_| Error::OtherState)?;
        let notes = header.metadata().as_ref().filter(|notes| notes.get("run") == Some(&self.identity()));
        let done = notes.and_then(|notes| notes.get("done")?.parse().ok()).ok_or(Error::OtherState)?;
        let stored = SafeTensors::deserialize(state).map_err(|_| Error::OtherState)?;
        let groups = GROUPS.map(|group| {
            let each = self.fields.tensors.iter().enumerate().map(|(i, like)| {
                let view = stored.tensor(&format!("{group}.{i}")).ok()?;
                let numbers = || self.fields.constant(&bytemuck::pod_collect_to_vec(view.data()), like.dims()[1]);
                (view.dtype() == Dtype::F32 && view.shape() == like.dims()).then(numbers)
            });
            each.collect::<Option<Vec<_>>>()
        });
        let [Some(weights), Some(means), Some(squares)] = groups else { return Err(Error::OtherState) };
        (self.fields.tensors, self.moments, self.done) = (weights, [means, squares], done);
        Ok(())
    }

    fn identity(&self) -> String {
        let Self { observation, prompt, settings, seed, .. } = self;
        let places = observation.points.iter().chain([&observation.sight.eye]).flatten().copied();
        let numbers = Vec::from_iter(places.chain(observation.floor.iter().flat_map(|floor| floor.coefficients())));
        let input = crc32fast::hash(bytemuck::cast_slice(&numbers));
        serde_json::json!({ "input": input, "prompt": prompt, "seed": seed, "settings": settings }).to_string()
    }
}
