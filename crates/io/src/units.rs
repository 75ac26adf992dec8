//! Saying that z has another unit than x and y, in the formats that have no place for a coordinate system.
//!
//! Angles would be wrong if that were lost. Tables say it in their columns' names, and PLY and PCD in a comment.

use sfd_cloud::CoordinateSystem;

use crate::columns::Column;
use crate::crs::FOOT;

/// How the comment starts. The unit of x and y follows, and then that of z.
const REMARK: &str = "units of x y and of z, in metres:";

/// The unit of x and y and that of z, if they differ.
fn two_units(system: &CoordinateSystem) -> Option<(f64, f64)> {
    system.unit.zip(system.height_unit).filter(|_| system.height_scale() != 1.0)
}

/// Names the first three columns as in `x(m)` and `z(ft)` if there are two units, and says whether there are.
pub(crate) fn name_axes(columns: &mut [Column], system: &CoordinateSystem) -> bool {
    let Some((flat, height)) = two_units(system) else { return false };
    for (column, unit) in columns.iter_mut().zip([flat, flat, height]) {
        let known = [(1.0, "m"), (FOOT, "ft")].into_iter().find(|&(metres, _)| (unit / metres - 1.0).abs() < 1e-5);
        column.name += &known.map_or(format!("({unit}m)"), |(_, name)| format!("({name})"));
    }
    true
}

/// The text of a comment, if there are two units.
pub(crate) fn remark(system: &CoordinateSystem) -> Option<String> {
    two_units(system).map(|(flat, height)| format!("{REMARK} {flat} {height}"))
}

/// What such a comment says.
pub(crate) fn of_remark(line: &str) -> Option<CoordinateSystem> {
    let (flat, height) = line.split_once(REMARK)?.1.trim().split_once(' ')?;
    let [unit, height_unit] = [flat, height].map(|unit| unit.parse().ok().filter(|&unit: &f64| unit > 0.0));
    Some(CoordinateSystem { unit, height_unit, ..CoordinateSystem::default() })
}

/// Well-known text that says no more than the two units, if there are two.
pub(crate) fn local_wkt(system: &CoordinateSystem) -> Option<String> {
    let (flat, height) = two_units(system)?;
    let wkt = Some(format!(r#"LOCAL_CS["unnamed",LOCAL_DATUM["unknown",0],UNIT["unnamed",{flat}]]"#));
    crate::crs::wkt::with_height_unit(CoordinateSystem { wkt, ..system.clone() }, height).wkt
}
