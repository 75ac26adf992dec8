//! Checking settings.

/// `Err(rule)` unless it `holds`.
pub fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}
