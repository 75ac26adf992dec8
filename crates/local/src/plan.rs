//! At which level each part of a cloud is looked at, and which parts need no look.

use sfd_cloud::{KdTree, Point};

use crate::graph::LEVELS;
use crate::level::Level;
use crate::scale::{Cells, Estimate, estimate};
use crate::{Error, Focus, Pyramid};

/// No level with fewer points than this is worked at.
const FEWEST: usize = 128;
/// A cell is looked at if this logit of a crease or rim nearby is passed. It is low, since a miss cannot be made good.
const FEATURE: f32 = -2.5;
/// A cell is clutter if this logit is passed.
const CLUTTER: f32 = 0.0;
/// The same where most cells around it are clutter.
const AMID_CLUTTER: f32 = -3.0;

/// What becomes of a cell's points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Nothing, since finer cells have dealt with them.
    None,
    /// They are too fine, and the cell's own point stands for them in the next level.
    Coarsen,
    /// The same, but only because a scale was asked for.
    CoarsenAsAsked,
    /// They score 0, being far from any crease or rim.
    SkipPlain,
    /// They score 0, being on no surface.
    SkipClutter,
    /// The network scores them.
    Look,
}

impl Action {
    pub(crate) fn coarsens(self) -> bool {
        matches!(self, Self::Coarsen | Self::CoarsenAsAsked)
    }
}

/// What a point's score depends on besides the network's output. Both change smoothly over a cloud.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// In spacings. It levels off at 0.6, where the nearest points fill a ball.
    pub noise: f32,
    /// How far the band should reach from a crease, in spacings. It makes up for the steps between levels.
    pub band: f32,
}

/// The work on a cell's points.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub action: Action,
    pub spacing: f64,
    pub conditions: Conditions,
}

/// A cloud's pyramid, and the work to be done at each of its levels.
pub struct Plan {
    /// The cloud's levels.
    pub pyramid: Pyramid,
    pub(crate) focus: Focus,
    /// `work[l]` is for the cells of level `l`: the points of level `l + 1`.
    pub(crate) work: Cells<Work>,
}

impl Plan {
    /// Works at the level that is nearest to `scale` or, without one, at the finest that shows the surface.
    pub fn new(points: &[Point], scale: Option<f64>, focus: Focus) -> Result<Self, Error> {
        if let Some(scale) = scale.filter(|&scale| !(scale > 0.0 && scale.is_finite())) {
            return Err(Error::Scale(scale));
        }
        let (pyramid, estimates) = estimate(points)?;
        let mut plan = Self { pyramid, focus, work: Vec::new() };
        for estimates in &estimates {
            let work = plan.next_level(estimates, scale);
            let is_last = !work.iter().any(|work| work.action.coarsens());
            plan.work.push(work);
            if is_last {
                break;
            }
        }
        Ok(plan)
    }

    fn next_level(&self, estimates: &[Estimate], scale: Option<f64>) -> Vec<Work> {
        let (level, levels) = (self.work.len(), &self.pyramid.levels);
        let cells = &levels[level + 1];
        let can_coarsen = cells.points().len() >= FEWEST && level + LEVELS < levels.len();
        let regional = regional(cells, &levels[level + 2], |cell| {
            let Estimate { spacing, doublings, clutter, noise, .. } = estimates[cell as usize];
            let wanted = scale.map_or(doublings, |scale| (scale / spacing).log2() as f32);
            [doublings, wanted, f32::from(clutter > CLUTTER), noise]
        });
        cells.map(|cell| {
            let Estimate { spacing, clutter, feature, .. } = estimates[cell as usize];
            let [needed, wanted, cluttered, noise] = regional[cell as usize];
            let finer = |action| {
                let is_it = |&child: &u32| self.work[level - 1][child as usize].action == action;
                level > 0 && cells.children(cell).iter().any(is_it)
            };
            // The selector knows clutter and features only at the level that it would choose.
            let is_too_coarse = finer(Action::CoarsenAsAsked);
            let is_too_fine = !is_too_coarse && can_coarsen && needed > 0.5;
            let (is_trusted, coarsens) = (!is_too_coarse && !is_too_fine, can_coarsen && wanted > 0.5);
            let is_clutter = clutter > if cluttered > 0.6 { AMID_CLUTTER } else { CLUTTER };
            let action = if level > 0 && !is_too_coarse && !finer(Action::Coarsen) {
                Action::None
            } else if is_trusted && is_clutter && self.focus.skips_clutter {
                Action::SkipClutter
            } else if coarsens {
                if is_too_fine { Action::Coarsen } else { Action::CoarsenAsAsked }
            } else if is_trusted && !is_clutter && feature < FEATURE && self.focus.skips_plain {
                Action::SkipPlain
            } else {
                Action::Look
            };
            // No band is narrower than the cloud's own spacing.
            let band = wanted.clamp(if level == 0 { 0.0 } else { -0.5 }, 0.5).exp2();
            Work { action, spacing, conditions: Conditions { noise: noise.max(0.0), band } }
        })
    }

    /// None for a stray, or a row that is not finite.
    fn work_on(&self, row: usize) -> Option<&Work> {
        let mut index = self.pyramid.indices[row];
        self.work.iter().zip(&self.pyramid.levels).find_map(|(work, level)| {
            index = level.parents.get(index as usize).copied().unwrap_or(KdTree::ABSENT);
            work.get(index as usize).filter(|work| !work.action.coarsens())
        })
    }

    /// The spacing that an input row is worked at, in the cloud's units. It is 0 for a stray, or a row that is not finite.
    pub fn spacing(&self, row: usize) -> f64 {
        self.work_on(row).map_or(0.0, |work| work.spacing)
    }

    /// What becomes of an input row in the end.
    pub fn action(&self, row: usize) -> Action {
        self.work_on(row).map_or(Action::None, |work| work.action)
    }

    /// The points that are worked at, as levels and indices, in spatial order within each level.
    pub fn points(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.points_of(|action| action != Action::None && !action.coarsens())
    }

    /// Those of them that the network scores.
    pub fn scored_points(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.points_of(|action| action == Action::Look)
    }

    fn points_of(&self, wanted: fn(Action) -> bool) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.work.iter().enumerate().flat_map(move |(level, work)| {
            let cells = (0..work.len() as u32).filter(move |&cell| wanted(work[cell as usize].action));
            cells.flat_map(move |cell| self.pyramid.levels[level + 1].children(cell)).map(move |&index| (level, index))
        })
    }
}

/// Each cell's `values`, averaged over about a thousand of its level's points, so that the level changes seldom.
fn regional<const N: usize>(cells: &Level, above: &Level, values: impl Fn(u32) -> [f32; N] + Sync) -> Vec<[f32; N]> {
    fn mean<const N: usize>(indices: &[u32], values: impl Fn(u32) -> [f32; N]) -> [f32; N] {
        let add = |sums: [f32; N], values: [f32; N]| std::array::from_fn(|i| sums[i] + values[i]);
        indices.iter().map(|&index| values(index)).fold([0.0; N], add).map(|sum| sum / indices.len() as f32)
    }
    // A value far from the decision must not outvote its neighbours.
    let values = |cell: u32| values(cell).map(|value| value.clamp(-0.5, 1.5));
    let pooled = above.map(|parent| mean(above.children(parent), values));
    let spread = (0..2).fold(pooled, |values, _| {
        above.map(|parent| mean(&above.neighbours[parent as usize], |other| values[other as usize]))
    });
    cells.map(|cell| spread.get(cells.parents[cell as usize] as usize).copied().unwrap_or([0.0; N]))
}
