//! Giving up the patches that are not worth their cost.

use crate::CREASE_ANGLE;
use crate::cost::{BORDER, Cost, price};
use crate::fit::{EXACT, Fit, misfit};
use crate::graph::Graph;
use crate::patches::{FREE, JUDGED, Patch, Patches};
use crate::surface::angle_between;
use crate::tolerance::{DEVIATIONS, Source};

/// What it costs a node that none of its neighbours is in any patch, and among leaves that none is in its own.
const STRAYS: [f64; 2] = [2.0, 13.0];

/// Gives up each patch whose nodes cost less in its neighbours, or in no patch, the smallest first. Once the patches are
/// `complete`, the nodes that are left over count against those beside them.
pub(crate) fn prune(graph: &Graph, patches: &mut Patches, complete: bool) {
    let mut members = patches.members(graph);
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&patch| members[patch].len());
    for patch in order {
        let (count, Patch { fit, correlation, size }) = (members[patch].len(), patches.all[patch]);
        let judged = &members[patch][..count.min(JUDGED)];
        let mean = |value: &dyn Fn(usize) -> f64| {
            judged.iter().map(|&node| value(node as usize)).sum::<f64>() / judged.len() as f64
        };
        let own = Fit::of(fit.surface, &graph.samples(judged, JUDGED)).misfit;
        let beside: Vec<u32> =
            judged.iter().flat_map(|&node| graph.links(node as usize)).map(|other| patches.labels[other]).collect();
        let share = |label: u32| beside.iter().filter(|&&own| own == label).count() as f64 / beside.len() as f64;
        let (foreign, free, mut rivals) = (1.0 - share(patch as u32), share(FREE), beside.clone());
        rivals.retain(|&other| ![FREE, patch as u32].contains(&other) && 2 * members[other as usize].len() >= count);
        rivals.sort_unstable();
        rivals.dedup();
        let nearest = |node: &u32| {
            let error = |&rival: &u32| {
                (graph.sample(*node as usize).error(&patches.surface(rival as usize)).abs(), rival as usize)
            };
            rivals.iter().map(error).min_by(|a, b| a.0.total_cmp(&b.0))
        };

        // In the rivals, its nodes share their errors. The narrower it is, the likelier it is a rounded edge of theirs.
        let theirs: Vec<(f64, usize)> = judged.iter().filter_map(nearest).collect();
        let of_rivals = |value: fn(&Patch) -> f64| {
            theirs.iter().map(|near| value(&patches.all[near.1])).sum::<f64>() / theirs.len() as f64
        };
        // Parallel faces have no edge to round: between a thin wall's two sides lies a rim, and a riser in a step.
        let is_at_edge = |node: usize| {
            let mut near: Vec<_> =
                rivals.iter().map(|&rival| patches.surface(rival as usize).measure(graph.points[node])).collect();
            near.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
            near.len() < 2 || angle_between(near[0].1, near[1].1) > CREASE_ANGLE
        };
        let rounding = mean(&|node| if is_at_edge(node) { graph.rounding(node, 2.0 * foreign - 0.4) } else { 0.0 });
        // A wide face has many places for a bump of its noise to stand out in. The detector sees no crease in one.
        let places = theirs.iter().map(|near| (members[near.1].len() as f64 / count as f64).ln()).sum::<f64>();
        let highest = (2.0 * places.max(0.0) / theirs.len() as f64).sqrt();
        let bump = 1.3 * highest * (1.0 - 1.5 * mean(&|node| f64::from(graph.sharp[node])));
        let allowances =
            [bump.max(1.0) * of_rivals(Patch::shared), rounding, 0.2 * of_rivals(|rival| rival.fit.reach())];
        let cost = Cost::new(count, of_rivals(|rival| rival.correlation), &allowances);
        // Nodes that are scattered among one rival's, as the tail of its noise is, must each be told from those.
        let among = rivals.iter().map(|&rival| share(rival)).fold(0.0, f64::max);
        let border = BORDER * foreign + ((2.0 * among - foreign) / (1.0 - foreign)).max(1.0).ln();
        let over_rivals = cost.of(misfit(theirs.iter().map(|near| near.0))) - cost.of(own) - cost.evidence * border;

        // In no patch a node lies anywhere among its neighbours. A slice through a tree's crown has no better claim.
        let anywhere = mean(&|node| 0.7 * graph.scale[node] / graph.tolerance[node].noise);
        let rough = mean(&|node| f64::from(graph.tolerance[node].source == Source::Rough));
        let strays = STRAYS[0] * free * f64::from(complete) + STRAYS[1] * rough * foreign;
        // Wide ground bows by several spacings, and is no rougher for that.
        let bow = mean(&|node| graph.tolerance[node].form(size)) / DEVIATIONS;
        let roughness = own * (1.0 - correlation).sqrt() / bow.max(1.0);
        let over_none = count as f64 * ((anywhere / roughness).ln() - strays);

        // Noise runs along a scanner's rays, so a scan line lies exactly in a surface that cuts across the true one.
        let raw = misfit(judged.iter().map(|&node| graph.sample(node as usize).error(&fit.surface)));
        let is_scan_line = raw < EXACT && foreign > 0.2 && graph.tolerance[judged[0] as usize].warp > 0.0;
        if is_scan_line
            || over_none < price(fit.surface.kind())
            || (!rivals.is_empty() && over_rivals < price(fit.surface.kind()))
        {
            let is_near = |&(error, rival): &(f64, usize)| error < 1.4 * patches.all[rival].fit.reach().max(DEVIATIONS);
            let taken: Vec<_> = members[patch].iter().map(|node| nearest(node).filter(is_near)).collect();
            for (node, near) in std::mem::take(&mut members[patch]).into_iter().zip(taken) {
                patches.labels[node as usize] = near.map_or(FREE, |near| near.1 as u32);
                near.into_iter().for_each(|near| members[near.1].push(node));
            }
        }
    }
    patches.set_members(&members);
}
