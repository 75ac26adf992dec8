//! `sfd info`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use sfd_cloud::{Bounds, Point, is_finite, spacing};

use crate::Context;
use crate::batch::read;

#[derive(Args)]
pub struct Info {
    /// A cloud or a mesh
    input: PathBuf,
}

impl Info {
    pub fn run(self, context: &Context) -> Result<()> {
        let document = read(context, &self.input)?;
        let (format, faces, cloud) = (document.format.to_string(), document.face_count(), &document.cloud);
        let finite = || cloud.points.iter().filter(|point| is_finite(point));
        let (count, bounds, spacing) = (finite().count(), Bounds::of(&cloud.points), spacing(&cloud.points));
        // Summed from a corner, so that survey coordinates keep their last digits.
        let mean = bounds.as_ref().map(|bounds| {
            [0, 1, 2].map(|axis| {
                bounds.min[axis] + finite().map(|point| point[axis] - bounds.min[axis]).sum::<f64>() / count as f64
            })
        });
        let (min, max) = bounds.map(|bounds| (bounds.min, bounds.max)).unzip();
        let fields = cloud
            .fields
            .iter()
            .map(|field| (if field.name.is_empty() { "_" } else { &field.name }, field.values.type_name()));

        let point = |point: Option<Point>| point.map_or("none".into(), |[x, y, z]| format!("{x} {y} {z}"));
        let named: Vec<_> = fields.clone().map(|(name, kind)| format!("{name} ({kind})")).collect();
        let facts = [
            ("format", format.clone()),
            ("points", cloud.len().to_string()),
            ("finite", count.to_string()),
            ("faces", faces.to_string()),
            ("min", point(min)),
            ("max", point(max)),
            ("mean", point(mean)),
            ("spacing", spacing.map_or("none".into(), |spacing| format!("{spacing:.3e}"))),
            ("fields", if named.is_empty() { "none".into() } else { named.join(", ") }),
        ];
        let value = json!({
            "format": format, "points": cloud.len(), "finite": count, "faces": faces,
            "min": min, "max": max, "mean": mean, "spacing": spacing,
            "fields": fields.map(|(name, kind)| json!({ "name": name, "type": kind })).collect::<Vec<_>>(),
        });
        context.console.result(&value, facts.map(|(name, fact)| format!("{name:8} {fact}")))
    }
}
