//! Where on Earth a cloud's coordinates lie, and in what units.

/// Two units are the same if they differ by less than this share. So the two kinds of foot count as one.
const SAME_UNIT: f64 = 1e-4;

/// What a file says about its coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoordinateSystem {
    /// As well-known text.
    pub wkt: Option<String>,
    /// The unit of x and y, in metres.
    pub unit: Option<f64>,
    /// The unit of z, in metres.
    pub height_unit: Option<f64>,
    /// Whether x and y are said to be longitude and latitude.
    pub degrees: bool,
    /// Whether the file states a system at all, if only one that has no well-known text.
    pub is_stated: bool,
}

impl CoordinateSystem {
    /// The EPSG code that the text gives for the whole system.
    pub fn epsg(&self) -> Option<u32> {
        own_code(self.wkt.as_deref()?)
    }

    /// What z is multiplied by to be in the unit of x and y.
    pub fn height_scale(&self) -> f64 {
        let ratio = self.height_unit.zip(self.unit).map(|(height, unit)| height / unit);
        ratio.filter(|ratio| ratio.is_normal() && *ratio > 0.0 && (ratio - 1.0).abs() > SAME_UNIT).unwrap_or(1.0)
    }

    /// Whether both state a unit for x and y, and not the same.
    pub fn has_other_unit(&self, other: &Self) -> bool {
        self.unit.zip(other.unit).is_some_and(|(a, b)| (a / b - 1.0).abs() > SAME_UNIT)
    }

    /// Whether coordinates in both can be one cloud. One system has many spellings, so EPSG's codes decide.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let code = |system: &Self, keywords| part(system.wkt.as_deref()?, keywords).and_then(own_code);
        let [flat, height] = [&["PROJCS[", "PROJCRS["], &["VERT_CS[", "VERTCRS["]]
            .map(|keywords| code(self, keywords).zip(code(other, keywords)).map(|(a, b)| a == b));
        let has_same_code = self.epsg().is_some() && self.epsg() == other.epsg();
        (self.wkt == other.wkt || has_same_code || (flat == Some(true) && height != Some(false)))
            && !self.has_other_unit(other)
            && (self.height_scale() / other.height_scale() - 1.0).abs() < SAME_UNIT
    }
}

/// The code of the text's root, which is its last child.
fn own_code(wkt: &str) -> Option<u32> {
    let inside = wkt.trim_end().strip_suffix(']')?.trim_end().strip_suffix(']')?;
    let (before, arguments) = inside.rsplit_once('[')?;
    let (authority, code) = arguments.split_once(',')?;
    let is_epsg = (before.ends_with("AUTHORITY") || before.ends_with("ID")) && authority.trim() == "\"EPSG\"";
    code.trim().trim_matches('"').parse().ok().filter(|_| is_epsg)
}

/// The text from one of the keywords to its closing bracket.
fn part<'a>(wkt: &'a str, keywords: &[&str; 2]) -> Option<&'a str> {
    let (rest, mut depth) = (&wkt[keywords.iter().find_map(|keyword| wkt.find(keyword))?..], 0);
    let (end, _) = rest.match_indices(['[', ']']).find(|&(_, bracket)| {
        depth += if bracket == "[" { 1 } else { -1 };
        depth == 0
    })?;
    Some(&rest[..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn system(wkt: &str) -> CoordinateSystem {
        CoordinateSystem { wkt: Some(wkt.into()), ..Default::default() }
    }

    #[test]
    fn only_the_whole_system_gives_its_code() {
        let epsg = |wkt: &str| system(wkt).epsg();
        assert_eq!(epsg(r#"PROJCS["a",UNIT["m",1],AUTHORITY["EPSG","25832"]]"#), Some(25832));
        assert_eq!(epsg(r#"PROJCRS["a",ID["EPSG",2992]]"#), Some(2992));
        assert_eq!(epsg(r#"PROJCS["a",UNIT["m",1,AUTHORITY["EPSG","9001"]]]"#), None);
        assert_eq!(epsg(r#"PROJCS["a",AUTHORITY["ESRI","102100"]]"#), None);
    }

    #[test]
    fn two_spellings_of_a_system_agree() {
        let with_heights = |flat: u32, height: u32| {
            system(&format!(r#"COMPOUNDCRS["c",PROJCRS["p [1]",ID["EPSG",{flat}]],VERTCRS["v",ID["EPSG",{height}]]]"#))
        };
        let old = system(r#"PROJCS["a",AUTHORITY["EPSG","25832"]]"#);
        assert!(old.agrees_with(&with_heights(25832, 7837)) && !old.agrees_with(&with_heights(25833, 7837)));
        assert!(!with_heights(25832, 5783).agrees_with(&with_heights(25832, 7837)));
        let [metres, feet] = [1.0, 0.3048].map(|unit| CoordinateSystem { unit: Some(unit), ..Default::default() });
        assert!(!old.agrees_with(&metres) && !metres.agrees_with(&feet) && metres.agrees_with(&Default::default()));
    }
}
