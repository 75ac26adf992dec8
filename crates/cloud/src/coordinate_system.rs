//! Where on Earth a cloud's coordinates lie.

/// What a file says about its coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoordinateSystem {
    /// As well-known text.
    pub wkt: Option<String>,
    /// The unit of x and y, in metres.
    pub unit: Option<f64>,
    /// Whether the file states a system at all, if only one that has no well-known text.
    pub is_stated: bool,
}

impl CoordinateSystem {
    /// The EPSG code that the text gives for the whole system.
    pub fn epsg(&self) -> Option<u32> {
        // The root's own authority is its last child.
        let inside = self.wkt.as_deref()?.trim_end().strip_suffix(']')?.trim_end().strip_suffix(']')?;
        let (before, arguments) = inside.rsplit_once('[')?;
        let (authority, code) = arguments.split_once(',')?;
        let is_epsg = (before.ends_with("AUTHORITY") || before.ends_with("ID")) && authority.trim() == "\"EPSG\"";
        code.trim().trim_matches('"').parse().ok().filter(|_| is_epsg)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_system_gives_its_code() {
        let epsg = |wkt: &str| CoordinateSystem { wkt: Some(wkt.into()), ..Default::default() }.epsg();
        assert_eq!(epsg(r#"PROJCS["a",UNIT["m",1],AUTHORITY["EPSG","25832"]]"#), Some(25832));
        assert_eq!(epsg(r#"PROJCRS["a",ID["EPSG",2992]]"#), Some(2992));
        assert_eq!(epsg(r#"PROJCS["a",UNIT["m",1,AUTHORITY["EPSG","9001"]]]"#), None);
        assert_eq!(epsg(r#"PROJCS["a",AUTHORITY["ESRI","102100"]]"#), None);
    }
}
