//! Well-known text, in its first or second version or in ESRI's dialect.

use sfd_cloud::CoordinateSystem;

const CARTESIAN: [&str; 7] = ["PROJCS", "PROJCRS", "PROJECTEDCRS", "LOCAL_CS", "ENGCRS", "ENGINEERINGCRS", "GEOCCS"];
/// Cartesian or in degrees, as their `CS` says.
const GEODETIC: [&str; 2] = ["GEODCRS", "GEODETICCRS"];
const VERTICAL: [&str; 4] = ["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];

/// The system of this text, with the units that it states.
pub(crate) fn system(wkt: &str) -> CoordinateSystem {
    let nodes = nodes(wkt);
    // One unit for each axis, or one for all. Those of its parameters, and of the system that it is based on, are not
    // its own.
    let units = |systems: &[&str]| {
        let Some(start) = nodes.iter().position(|node| node.is(systems)) else { return Vec::new() };
        let inside = nodes[start + 1..].iter().take_while(|node| node.depth > nodes[start].depth);
        let own =
            inside.filter(|node| node.depth == nodes[start].depth + 1 || node.parent.eq_ignore_ascii_case("AXIS"));
        own.filter(|node| node.is(&["UNIT", "LENGTHUNIT"])).filter_map(Node::number).collect()
    };
    let angular = nodes.iter().any(|node| node.is(&["GEOGCS", "GEOGCRS"]) || node.is_system("ELLIPSOIDAL"));
    let is_cartesian = |node: &Node| node.is(&CARTESIAN) || node.is_system("CARTESIAN");
    let degrees = angular && !nodes.iter().any(is_cartesian);
    let flat: Vec<f64> = if degrees { Vec::new() } else { units(&[&CARTESIAN[..], &GEODETIC].concat()) };
    CoordinateSystem {
        wkt: Some(wkt.into()),
        unit: flat.first().copied(),
        height_unit: units(&VERTICAL).first().or(flat.get(2)).copied(),
        degrees,
        is_stated: true,
    }
}

/// The name of the whole system.
pub(crate) fn name(wkt: &str) -> &str {
    wkt.split('"').nth(1).unwrap_or_default()
}

/// Whether it is a system of heights alone.
pub(crate) fn is_vertical(wkt: &str) -> bool {
    nodes(wkt).first().is_some_and(|root| root.is(&VERTICAL))
}

/// Of two texts in the second version.
pub(crate) fn compound(flat: &str, heights: &str) -> String {
    format!(r#"COMPOUNDCRS["{} + {}",{flat},{heights}]"#, name(flat), name(heights))
}

/// A text from EPSG's table in another unit, and so without its code, if it has one unit for all axes.
pub(crate) fn with_unit(wkt: &str, unit: f64) -> Option<String> {
    let own = nodes(wkt).into_iter().find(|node| node.depth == 1 && node.is(&["LENGTHUNIT"]))?;
    Some(format!(r#"{}"unnamed",{unit}]]"#, &wkt[..wkt.len() - own.rest.len()]))
}

/// A system that says nothing of heights, with a unit for them. Its text says so too, if x and y have another.
pub(crate) fn with_height_unit(system: CoordinateSystem, unit: f64) -> CoordinateSystem {
    let mut system = CoordinateSystem { height_unit: Some(unit), ..system };
    let has_two_units = system.height_scale() != 1.0;
    if let Some(flat) = system.wkt.as_mut().filter(|_| has_two_units) {
        *flat = if nodes(flat).iter().any(|node| node.is(&["CS"])) {
            let axis = format!(r#"CS[vertical,1],AXIS["height (H)",up],LENGTHUNIT["unnamed",{unit}]"#);
            compound(flat, &format!(r#"VERTCRS["unnamed",VDATUM["unknown"],{axis}]"#))
        } else {
            let heights = format!(r#"VERT_CS["unnamed",VERT_DATUM["unknown",2005],UNIT["unnamed",{unit}]]"#);
            format!(r#"COMPD_CS["{}",{flat},{heights}]"#, name(flat))
        };
    }
    system
}

/// A `KEYWORD[...]` of WKT.
struct Node<'a> {
    keyword: &'a str,
    parent: &'a str,
    depth: usize,
    /// The text from its bracket on.
    rest: &'a str,
}

impl Node<'_> {
    fn is(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.keyword.eq_ignore_ascii_case(keyword))
    }

    fn is_system(&self, kind: &str) -> bool {
        self.is(&["CS"]) && self.rest.get(..kind.len()).is_some_and(|start| start.eq_ignore_ascii_case(kind))
    }

    /// The number after its quoted name.
    fn number(&self) -> Option<f64> {
        self.rest.split('"').nth(2)?.split([',', ']']).nth(1)?.trim().parse().ok()
    }
}

/// Every node, each before those inside it.
fn nodes(wkt: &str) -> Vec<Node<'_>> {
    let (mut nodes, mut open, mut start, mut quoted) = (Vec::new(), Vec::new(), 0, false);
    for (at, mark) in wkt.match_indices(['"', '[', ']', ',']) {
        match mark {
            "\"" => quoted = !quoted,
            "[" if !quoted => {
                let (keyword, parent) = (wkt[start..at].trim(), open.last().copied().unwrap_or(""));
                nodes.push(Node { keyword, parent, depth: open.len(), rest: &wkt[at + 1..] });
                open.push(keyword);
            }
            "]" if !quoted => _ = open.pop(),
            _ => {}
        }
        start = at + 1;
    }
    nodes
}
