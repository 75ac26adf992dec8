//! Poses as text, for `register` and `locate`.

use std::path::Path;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use sfd_features::{Error, Transform};
use sfd_io::Document;

use crate::Context;

/// Twelve decimals keep survey coordinates to well under a millimetre.
pub fn matrix_lines(transform: &Transform) -> impl Iterator<Item = String> {
    transform.0.iter().map(|row| row.map(|value| format!("{value:15.12}")).join(" "))
}

/// What the heights of two files are multiplied by. It warns if their x and y are in different units.
pub fn height_scales(context: &Context, documents: [&Document; 2]) -> [f64; 2] {
    if documents[0].coordinate_system().has_other_unit(&documents[1].coordinate_system()) {
        let [a, b] = documents.map(|document| document.path().display());
        context.console.warn(format!("{a} and {b} state different units, and no pose scales; convert one of them"));
    }
    documents.map(Document::height_scale)
}

/// Prints the poses of an ambiguous result, each as [`parse`] takes it, and adds the `advice` to its error.
pub fn list_if_ambiguous<T>(context: &Context, result: sfd_features::Result<T>, advice: &str) -> Result<T> {
    if let Err(error @ Error::Ambiguous(poses)) = &result {
        let line = |pose: &Transform| pose.0.as_flattened().iter().map(f64::to_string).collect::<Vec<_>>().join(",");
        context.console.result(&json!({ "ambiguous": poses }), poses.iter().map(line))?;
        anyhow::bail!("{error}; {advice}");
    }
    Ok(result?)
}

/// From 16 numbers, row by row, or from a file with them or with the output of `register`.
pub fn parse(argument: &str) -> Result<Transform> {
    let is_inline = argument.contains([',', ' ']) && !Path::new(argument).exists();
    let text =
        if is_inline { argument.to_owned() } else { std::fs::read_to_string(argument).context(argument.to_owned())? };
    let text = text.trim_start_matches('\u{feff}');
    let text = serde_json::from_str::<Value>(text)
        .map_or(text.to_owned(), |value| value.get("transform").unwrap_or(&value).to_string());
    let numbers = |line: &str| -> Option<Vec<f64>> {
        let words = line.split([' ', '\t', ',', ';', '[', ']']).filter(|word| !word.is_empty());
        words.map(|word| word.parse().ok()).collect()
    };
    let numbers: Vec<f64> = text.lines().filter_map(numbers).flatten().collect();
    let rows = numbers.as_chunks().0.try_into().ok().filter(|_| numbers.len() == 16);
    rows.map(Transform).with_context(|| format!("a pose is 16 numbers, row by row, and this has {}", numbers.len()))
}
