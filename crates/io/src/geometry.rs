//! From a file's rows to the points that are computed with.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::str::FromStr;

use sfd_cloud::{Point, Values};

use crate::error::Outcome;
use crate::names::key;
use crate::{Document, Error, check_not_degrees};

/// The ASPRS classes of low and of high noise.
const NOISE: [f64; 2] = [7.0, 18.0];

/// A warning about a file, or its start.
pub const NONE_USED: &str = "every point is withheld, noise or not chosen";

/// Which of a lidar file's rows are used. Withheld ones never are.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// By default, all but the noise classes.
    pub classes: Option<Vec<u8>>,
    /// By default, all.
    pub returns: Option<Returns>,
}

/// A return's place among those of its pulse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Returns {
    First,
    Last,
    Only,
}

impl FromStr for Returns {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "first" => Ok(Self::First),
            "last" => Ok(Self::Last),
            "only" => Ok(Self::Only),
            _ => Err("expected first, last or only"),
        }
    }
}

impl Document {
    /// The points to compute with, one a row: z is in the unit of x and y, and a row that is not [used](Self::used) is
    /// NaN. Longitude and latitude are refused.
    pub fn points(&self) -> Result<Cow<'_, [Point]>, Error> {
        check_not_degrees(&self.cloud.points, self.degrees)?;
        let (used, scale) = (self.used(), self.height_scale());
        if used.is_none() && scale == 1.0 {
            return Ok(Cow::Borrowed(&self.cloud.points));
        }
        let point = |(row, &[x, y, z]): (usize, &Point)| match &used {
            Some(used) if !used[row] => [f64::NAN; 3],
            _ => [x, y, scale * z],
        };
        Ok(self.cloud.points.iter().enumerate().map(point).collect())
    }

    /// Which rows are chosen and not withheld, unless all are.
    pub fn used(&self) -> Option<Vec<bool>> {
        let [class, withheld, number, count] = self.lidar_fields().map(|field| field.filter(|_| !self.uses_every_row));
        // Outside lidar, class 7 may as well be a table.
        let is_lidar = withheld.or(number).is_some();
        let is_used = |row: usize| {
            let of_class = class.map(|class| class.get(row)).is_none_or(|class| match &self.choice.classes {
                Some(chosen) => chosen.iter().any(|&chosen| f64::from(chosen) == class),
                None => !(is_lidar && NOISE.contains(&class)),
            });
            let of_return = match (self.choice.returns, number, count) {
                (Some(Returns::First), Some(number), _) => number.get(row) <= 1.0,
                (Some(Returns::Last), Some(number), Some(count)) => number.get(row) >= count.get(row),
                (Some(Returns::Only), _, Some(count)) => count.get(row) <= 1.0,
                _ => true,
            };
            of_class && of_return && withheld.is_none_or(|withheld| withheld.get(row) != 1.0)
        };
        let rows = 0..self.cloud.len();
        (!rows.clone().all(is_used)).then(|| rows.map(is_used).collect())
    }

    /// With every row used, whatever its class, for a caller that has made the others NaN.
    pub fn using_every_row(self) -> Self {
        Self { uses_every_row: true, ..self }
    }

    /// How many rows are not [used](Self::used).
    pub fn unused(&self) -> usize {
        self.used().map_or(0, |used| used.iter().filter(|&&used| !used).count())
    }

    /// What [`points`](Self::points) multiplies z by: 1, unless the file states two units, such as feet and metres.
    pub fn height_scale(&self) -> f64 {
        self.system.height_scale()
    }

    /// Whether x and y are longitude and latitude, if the document came from a file.
    pub fn in_degrees(&self) -> Option<bool> {
        self.degrees
    }

    /// Refuses a choice that the fields cannot make, and notes one that leaves nothing.
    pub(crate) fn choose(&mut self, choice: &Choice) -> Outcome<()> {
        self.choice = choice.clone();
        let [class, _, number, count] = self.lidar_fields();
        if choice.classes.is_some() && class.is_none() {
            return Err("--class needs the field `classification`, which it does not have".into());
        }
        if choice.returns.is_some() && number.and(count).is_none() {
            return Err("--returns needs the fields `return_number` and `number_of_returns`".into());
        }
        if self.unused() == self.cloud.len() {
            let classes: BTreeSet<u8> = class.iter().flat_map(|class| class.numbers()).map(|c| c as u8).collect();
            self.notes.push(format!("{NONE_USED}; its classes are {classes:?}"));
        }
        Ok(())
    }

    fn lidar_fields(&self) -> [Option<&Values>; 4] {
        ["classification", "withheld", "returnnumber", "numberofreturns"]
            .map(|name| self.cloud.fields.iter().find(|field| key(&field.name) == name).map(|field| &field.values))
    }
}
