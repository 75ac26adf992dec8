//! ABC's chunks as a prepared set.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::sync_channel;

use sfd_simulate::{Shape, sample};

use super::output::{Output, batch_size, fingerprint};
use super::{Progress, Report};
use crate::abc::{Archive, sharp_curves};
use crate::split::Lists;
use crate::{Error, Recipe, Result};

/// The paper's training, validation and test models.
const SHARES: [usize; 3] = [400, 90, 510];
/// How much OBJ text may wait for the cores, in bytes.
const BATCH_BYTES: usize = 256 << 20;

type Curves = Vec<Vec<u32>>;

/// Prepares the first `limit` models that load and have a sharp curve; with `split`, only those that its lists name.
///
/// `obj` and `feat` are each a 7z or zip archive or a folder. Both are read once, side by side.
pub fn abc(
    obj: &Path,
    feat: &Path,
    split: Option<&Path>,
    limit: usize,
    recipe: &Recipe,
    out: &Path,
    progress: Progress,
) -> Result<Report> {
    recipe.check_for_parts()?;
    if limit == 0 {
        return Err(Error::Setting("the limit must be at least one model".into()));
    }
    let lists = split.map(Lists::read).transpose()?;
    let (meshes, features) = (Archive::open(obj, "obj")?, Archive::open(feat, "yml")?);
    let sizes =
        [&meshes, &features].map(|archive| Vec::from_iter(archive.members.iter().map(|(id, file)| (id, file.size))));
    let source = format!("ABC {} with a limit of {limit}", fingerprint(&(sizes, &lists)));
    let mut output = Output::open(out, source, recipe, progress)?;

    let wanted: BTreeSet<String> = match &lists {
        Some(lists) => lists.all().cloned().collect(),
        None => meshes.members.keys().chain(features.members.keys()).cloned().collect(),
    };
    let mut pending = BTreeSet::new();
    let mut unpaired = Vec::new();
    for id in wanted {
        match (meshes.members.contains_key(&id), features.members.contains_key(&id)) {
            (true, true) => drop(pending.insert(id)),
            (true, false) => unpaired.push((id, "it has no feature file")),
            (false, _) => unpaired.push((id, "it has no mesh")),
        }
    }
    add_models((meshes, obj), features, &mut pending, limit, recipe, &mut output).inspect_err(|_| output.abandon())?;

    // Without lists, what lies beyond the limit was never asked for.
    let end = pending.first().filter(|_| lists.is_none());
    for (id, reason) in unpaired.iter().filter(|(id, _)| end.is_none_or(|end| id < end)) {
        output.skip(id, *reason);
    }
    for id in pending.iter().filter(|_| lists.is_some()) {
        output.skip(id, format!("it is listed, but beyond the limit of {limit} models"));
    }
    output.finish(lists, SHARES)
}

/// Takes models out of `pending`, in the order of `meshes`, until the set has `limit`.
fn add_models(
    (meshes, obj): (Archive, &Path),
    features: Archive,
    pending: &mut BTreeSet<String>,
    limit: usize,
    recipe: &Recipe,
    output: &mut Output,
) -> Result<()> {
    let total = limit.min(pending.len());
    let unread: BTreeSet<String> = pending.iter().filter(|id| !output.has(id)).cloned().collect();
    let add = |output: &mut Output, batch: &[(String, (Vec<u8>, Curves))]| {
        output.add(batch, total, |(text, curves), random| {
            let mesh = sfd_io::parse_obj(text).map_err(|cause| format!("its mesh is damaged: {cause}"))?;
            sample(&Shape::from_curves(mesh, curves)?, recipe.sampling, recipe.count(), random)
        })
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(batch_size());
        let unread = &unread;
        scope.spawn(move || {
            let pass = features.stream(|id, yaml| {
                let sent = !unread.contains(id) || sender.send(Ok((id.to_owned(), sharp_curves(yaml)))).is_ok();
                Ok(if sent { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            });
            // Nobody listens once there are enough models, and then the rest of the archive does not matter.
            let _ = pass.map_err(|error| sender.send(Err(error)));
        });

        // Curves wait here only if the two archives are in different orders.
        let mut early = HashMap::new();
        let mut curves_of = |id: &str| loop {
            if let Some(curves) = early.remove(id) {
                return Ok::<_, Error>(curves);
            }
            let Ok(next) = receiver.recv() else { return Ok(Err("its feature file could not be read".into())) };
            early.extend([next?]);
        };
        let (mut batch, mut bytes) = (Vec::new(), 0);
        meshes.stream(|id, file| {
            if pending.remove(id) {
                let mut text = Vec::new();
                match if unread.contains(id) { curves_of(id)? } else { Ok(Curves::new()) } {
                    Ok(curves) => {
                        if unread.contains(id) {
                            let damaged = |cause| Error::at(obj, format!("model {id} cannot be read ({cause})"));
                            bytes += file.read_to_end(&mut text).map_err(damaged)?;
                        }
                        batch.push((id.to_owned(), (text, curves)));
                    }
                    Err(reason) => output.skip(id, reason),
                }
            }
            // A batch never holds more than is still needed, so the set does not depend on its size.
            if batch.len() >= batch_size().min(limit - output.len()) || bytes > BATCH_BYTES || pending.is_empty() {
                add(output, &std::mem::take(&mut batch))?;
                bytes = 0;
            }
            Ok(if output.len() == limit || pending.is_empty() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })
    })
}
