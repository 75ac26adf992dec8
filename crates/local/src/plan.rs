//! At which level each part of a cloud is looked at, and which parts need no look.

use sfd_cloud::{KdTree, Point};

use crate::graph::LEVELS;
use crate::level::Level;
use crate::scale::{Cells, Estimate, estimate};
use crate::{Error, Pyramid};

/// No level with fewer points than this is worked at.
const FEWEST: usize = 128;
/// A cell is looked at if this logit of a crease or rim nearby is passed. It is low, since a miss cannot be made good.
const FEATURE: f32 = -2.5;
/// A cell is clutter if this logit is passed.
const CLUTTER: f32 = 0.0;
/// The same where most cells around it are clutter.
const AMID_CLUTTER: f32 = -3.0;

/// Which parts of a cloud a model is to score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    /// Those that may hold a crease or an open rim. Plain surface and clutter are passed over.
    Features,
    /// All, for a model that has learned some other meaning of sharp.
    Everything,
}

/// What becomes of a cell's points.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    /// Nothing, since finer cells have dealt with them.
    None,
    /// They are too fine, and the cell's own point stands for them in the next level.
    Coarsen,
    /// The same, but only because a scale was asked for.
    CoarsenAsAsked,
    /// They score 0.
    Skip,
    /// The network scores them.
    Look,
}

impl Action {
    pub fn coarsens(self) -> bool {
        matches!(self, Self::Coarsen | Self::CoarsenAsAsked)
    }
}

/// A cloud's pyramid, and the work to be done at each of its levels.
pub struct Plan {
    /// The cloud's levels.
    pub pyramid: Pyramid,
    pub(crate) focus: Focus,
    /// `actions[l]` is for the cells of level `l`: the points of level `l + 1`.
    pub(crate) actions: Cells<Action>,
    pub(crate) spacings: Cells<f64>,
}

impl Plan {
    /// Works at the finest level that shows the surface or, with a `scale`, wherever a coarser one is nearer to that.
    pub fn new(points: &[Point], scale: Option<f64>, focus: Focus) -> Result<Self, Error> {
        if let Some(scale) = scale.filter(|&scale| !(scale > 0.0 && scale.is_finite())) {
            return Err(Error::Scale(scale));
        }
        let (pyramid, estimates) = estimate(points)?;
        let mut actions: Cells<Action> = Vec::new();
        for (level, estimates) in estimates.iter().enumerate() {
            let cells = &pyramid.levels[level + 1];
            let can_coarsen = cells.points().len() >= FEWEST && level + LEVELS < pyramid.levels.len();
            let too_fine = |doublings: &(dyn Fn(&Estimate) -> f32 + Sync)| {
                let doublings = can_coarsen.then(|| regional(cells, &pyramid.levels[level + 2], estimates, doublings));
                move |cell: u32| doublings.as_ref().is_some_and(|doublings| doublings[cell as usize] > 0.5)
            };
            let is_unresolved = too_fine(&|estimate| estimate.doublings);
            let is_below_scale = scale.map(|scale| too_fine(&|estimate| (scale / estimate.spacing).log2() as f32));
            let is_clutter = |estimate: &Estimate| f32::from(estimate.clutter > CLUTTER);
            let cluttered = regional(cells, &pyramid.levels[level + 2], estimates, &is_clutter);
            let act = |cell: u32| {
                let Estimate { clutter, feature, .. } = estimates[cell as usize];
                let finer =
                    |action| cells.children(cell).iter().any(|&child| actions[level - 1][child as usize] == action);
                // The selector knows nothing of levels coarser than a cloud needs.
                let is_asked = level > 0 && finer(Action::CoarsenAsAsked);
                let is_trusted = focus == Focus::Features && !is_asked;
                if level > 0 && !is_asked && !finer(Action::Coarsen) {
                    Action::None
                } else if !is_asked && is_unresolved(cell) {
                    Action::Coarsen
                } else if is_trusted && clutter > if cluttered[cell as usize] > 0.6 { AMID_CLUTTER } else { CLUTTER } {
                    Action::Skip
                } else if is_below_scale.as_ref().is_some_and(|is_below| is_below(cell)) {
                    Action::CoarsenAsAsked
                } else if is_trusted && feature < FEATURE {
                    Action::Skip
                } else {
                    Action::Look
                }
            };
            let next = cells.map(act);
            let is_last = !next.iter().any(|action| action.coarsens());
            actions.push(next);
            if is_last {
                break;
            }
        }
        let spacings = |estimates: &Vec<Estimate>| estimates.iter().map(|estimate| estimate.spacing).collect();
        Ok(Self { pyramid, focus, spacings: estimates[..actions.len()].iter().map(spacings).collect(), actions })
    }

    /// The spacing that an input row is worked at, in the cloud's units. It is 0 for a stray, or a row that is not finite.
    pub fn spacing(&self, row: usize) -> f64 {
        let mut index = self.pyramid.indices[row];
        for (level, actions) in self.actions.iter().enumerate() {
            index = self.pyramid.levels[level].parents.get(index as usize).copied().unwrap_or(KdTree::ABSENT);
            if actions.get(index as usize).is_some_and(|action| !action.coarsens()) {
                return self.spacings[level][index as usize];
            }
        }
        0.0
    }

    /// The points that are worked at, as levels and indices, in spatial order within each level.
    pub fn points(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.points_of(|action| matches!(action, Action::Skip | Action::Look))
    }

    /// Those of them that the network scores.
    pub fn scored_points(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.points_of(|action| action == Action::Look)
    }

    fn points_of(&self, wanted: fn(Action) -> bool) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.actions.iter().enumerate().flat_map(move |(level, actions)| {
            let cells = (0..actions.len() as u32).filter(move |&cell| wanted(actions[cell as usize]));
            cells.flat_map(move |cell| self.pyramid.levels[level + 1].children(cell)).map(move |&index| (level, index))
        })
    }
}

/// Each cell's `value`, averaged over about a thousand of its level's points, so that the level changes seldom.
fn regional(
    cells: &Level,
    above: &Level,
    estimates: &[Estimate],
    value: &(dyn Fn(&Estimate) -> f32 + Sync),
) -> Vec<f32> {
    // A value far from the decision must not outvote its neighbours.
    let value = |cell: u32| value(&estimates[cell as usize]).clamp(-0.5, 1.5);
    let mean = |indices: &[u32], value: &dyn Fn(u32) -> f32| {
        indices.iter().map(|&index| value(index)).sum::<f32>() / indices.len() as f32
    };
    let pooled = above.map(|parent| mean(above.children(parent), &value));
    let spread = (0..2).fold(pooled, |values, _| {
        above.map(|parent| mean(&above.neighbours[parent as usize], &|other| values[other as usize]))
    });
    cells.map(|cell| spread.get(cells.parents[cell as usize] as usize).copied().unwrap_or(0.0))
}
