//! Coordinates that were rounded to a coarse step, as a voxel grid's are, lie in terraces that are no faces.

use crate::graph::Graph;

/// The links of this many nodes are looked at.
const PROBES: usize = 200;
/// Squared lengths that differ by less than this share of the usual one are the same.
const SAME: f64 = 2e-3;

/// The step of the cubic lattice that the nodes lie on, if there is one. However that is turned, every squared distance
/// is a whole multiple of the step's square.
pub(crate) fn step(graph: &Graph) -> Option<f64> {
    let of_node = |&node: &u32| {
        graph
            .links(node as usize)
            .take(8)
            .map(move |other| (graph.points[other] - graph.points[node as usize]).norm_squared())
    };
    let mut squares: Vec<f64> = graph.shuffled.iter().take(PROBES).flat_map(of_node).collect();
    squares.sort_by(f64::total_cmp);
    // The longest links are those of strays.
    squares.truncate(squares.len() * 3 / 4);
    let least = SAME * squares.last()?;
    let gaps: Vec<f64> = squares.array_windows().map(|[a, b]| b - a).filter(|&gap| gap > least).collect();
    let unit = gaps.iter().copied().min_by(f64::total_cmp).filter(|&unit| unit > 3.0 * least)?;
    gaps.iter().all(|gap| (gap / unit - (gap / unit).round()).abs() < 0.1).then(|| unit.sqrt())
}
