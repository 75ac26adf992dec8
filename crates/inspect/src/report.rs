//! The figures of a comparison, and its verdict.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_faces::Kind;
use sfd_features::Transform;

use crate::faces::Form;
use crate::statistics::{mean, quantile, range};
use crate::{Measured, Nominal, misplaced};

const PERCENTILES: [u8; 5] = [1, 5, 50, 95, 99];

/// Lengths and places are in the nominal's unit and frame. Whatever was not seen, or has no tolerance, has no verdict.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// Takes the scan onto the nominal.
    pub transform: Transform,
    /// What was given.
    pub tolerance: Option<f64>,
    /// Whether no face and no bore fails.
    pub passed: Option<bool>,
    /// Of the points.
    #[serde(flatten)]
    pub summary: Summary,
    /// One for each of the nominal's.
    pub faces: Vec<FaceReport>,
    /// The same.
    pub bores: Vec<BoreReport>,
    /// Doubts about the pose and the verdict, one line each.
    pub warnings: Vec<String>,
}

/// The deviations of the rows that belong to a face.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// How many those are.
    pub points: usize,
    /// How many rows belong to none.
    pub left_out: usize,
    /// Positive if there is too much material.
    pub mean: f64,
    /// The root mean square.
    pub rms: f64,
    /// The deviation that each of these percentages lies below.
    pub percentiles: BTreeMap<u8, f64>,
    /// The share within the tolerance.
    pub within: Option<f64>,
    /// The share of the nominal's area that the scan does not show.
    pub unseen: f64,
}

/// A face of the nominal. Its deviations are averaged over some spacings, away from its edges.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FaceReport {
    /// Its number, from 0.
    pub face: usize,
    /// Its number in a STEP file.
    pub entity: Option<u64>,
    /// `plane`, `cylinder`, `cone`, `sphere`, `torus` or `freeform`.
    pub kind: &'static str,
    /// Those that it is judged by.
    pub points: usize,
    /// The mean deviation.
    pub offset: Option<f64>,
    /// The range of the deviations about its own best pose and offset: a plane's flatness.
    pub form_error: Option<f64>,
    /// The least deviation.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// Whether both are within the tolerance.
    pub passed: Option<bool>,
}

/// A bore of the nominal.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BoreReport {
    /// Those of its wall.
    pub faces: Vec<usize>,
    /// Of unit length.
    pub axis: Point,
    /// Of the nominal.
    pub nominal_diameter: f64,
    /// On the nominal's axis, halfway along.
    pub nominal_centre: Point,
    /// As measured. It is 0 if the scan has no wall there, and shows the bore closed.
    pub diameter: Option<f64>,
    /// As measured, and level with the nominal's.
    pub centre: Option<Point>,
    /// The distance between the centres.
    pub shift: Option<f64>,
    /// Whether that and the error of the diameter are within the tolerance.
    pub passed: Option<bool>,
}

/// Figures as text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Table {
    /// The columns' names.
    pub header: Vec<&'static str>,
    /// A cell with no figure is empty.
    pub rows: Vec<Vec<String>>,
}

impl Summary {
    pub(crate) fn of(deviation: &[f64], face: &[i32], unseen: f64, tolerance: Option<f64>) -> Self {
        let mut values = Vec::from_iter(deviation.iter().zip(face).filter(|row| *row.1 >= 0).map(|row| *row.0));
        Self {
            points: values.len(),
            left_out: face.len() - values.len(),
            mean: mean(values.iter().copied()),
            rms: mean(values.iter().map(|value| value * value)).sqrt(),
            within: tolerance.map(|tolerance| mean(values.iter().map(|value| f64::from(value.abs() <= tolerance)))),
            percentiles: PERCENTILES.map(|percent| (percent, quantile(&mut values, f64::from(percent) / 100.0))).into(),
            unseen,
        }
    }
}

impl Report {
    pub(crate) fn new(
        transform: Transform,
        summary: Summary,
        [inner, misplaced]: [&[Vec<Measured>]; 2],
        nominal: &Nominal,
        tolerance: Option<f64>,
        mut warnings: Vec<String>,
    ) -> Self {
        let judge =
            |errors: Option<[f64; 2]>| Some(errors?.map(f64::abs).into_iter().fold(0.0, f64::max) <= tolerance?);
        let face = |(face, points): (usize, &Vec<Measured>)| {
            let (form, own) = (Form::of(points), &nominal.faces[face]);
            let figure = |of: fn(&Form) -> f64| form.as_ref().map(of);
            let extremes =
                form.as_ref().map(|form| form.extremes).into_iter().chain(misplaced::extremes(&misplaced[face]));
            let extremes = extremes.reduce(|a, b| range(a.into_iter().chain(b)));
            FaceReport {
                face,
                entity: own.entity,
                kind: own.surface.map_or(Kind::Freeform, |surface| surface.kind()).name(),
                points: points.len() + misplaced[face].len(),
                offset: figure(|form| form.offset),
                form_error: figure(|form| form.form_error),
                min: extremes.map(|[min, _]| min),
                max: extremes.map(|[_, max]| max),
                passed: judge(extremes),
            }
        };
        let faces: Vec<FaceReport> = inner.par_iter().enumerate().map(face).collect();
        let bores = Vec::from_iter(nominal.bores.iter().map(|bore| {
            let (centre, radius) = bore.measure(inner).unzip();
            let is_closed = misplaced::extremes(&misplaced[bore.faces[0]]).is_some_and(|[_, max]| max > 0.0);
            let radius = radius.or(is_closed.then_some(0.0));
            let shift = centre.map(|centre| (centre - bore.centre).norm());
            BoreReport {
                faces: bore.faces.clone(),
                axis: bore.axis.into(),
                nominal_diameter: 2.0 * bore.radius,
                nominal_centre: bore.centre.into(),
                diameter: radius.map(|radius| 2.0 * radius),
                centre: centre.map(Into::into),
                shift,
                passed: judge(radius.map(|radius| [2.0 * (radius - bore.radius), shift.unwrap_or(0.0)])),
            }
        }));

        let verdicts = faces.iter().map(|face| face.passed).chain(bores.iter().map(|bore| bore.passed));
        // A part of which nothing could be judged has not passed.
        let passed = tolerance.map(|_| verdicts.flatten().reduce(|a, b| a && b).unwrap_or(false));
        let lacking = [
            faces.iter().filter(|it| it.min.is_none()).count(),
            bores.iter().filter(|it| it.diameter.is_none()).count(),
        ];
        if tolerance.is_some() && lacking != [0, 0] {
            let (faces, bores) =
                (format!("{} of {}", lacking[0], faces.len()), format!("{} of {}", lacking[1], bores.len()));
            warnings.push(format!("{faces} faces and {bores} bores have too few points, and are not judged"));
        }
        Self { transform, tolerance, passed, summary, faces, bores, warnings }
    }

    /// The whole part, the faces that were seen, and the bores, to as many decimals as the deviations need.
    pub fn tables(&self) -> [Table; 3] {
        let Summary { points, left_out, mean, rms, ref percentiles, within, unseen } = self.summary;
        let least = self.tolerance.map_or(rms, |tolerance| tolerance.min(rms));
        let decimals = (1.0 - least.log10().floor()).clamp(0.0, 6.0) as usize;
        let length = |value: f64| {
            let scale = 10f64.powi(decimals as i32);
            // Adding zero turns -0 into 0.
            format!("{:.decimals$}", (value * scale).round() / scale + 0.0)
        };
        let (maybe, percent) = (|value: Option<f64>| value.map(length), |share: f64| format!("{:.1}%", 100.0 * share));

        let mut whole = vec![("points", Some(points.to_string())), ("on no face", Some(left_out.to_string()))];
        whole.extend([("mean", Some(length(mean))), ("rms", Some(length(rms)))]);
        whole.extend(
            ["1%", "5%", "median", "95%", "99%"].into_iter().zip(percentiles.values().map(|&it| maybe(Some(it)))),
        );
        whole.extend([
            ("within", within.map(percent)),
            ("unseen", Some(percent(unseen))),
            ("verdict", verdict(self.passed)),
        ]);
        let (header, whole): (Vec<_>, Vec<_>) = whole.into_iter().unzip();

        let faces = self.faces.iter().filter(|face| face.min.is_some()).map(|face| {
            let names = [Some(face.face.to_string()), Some(face.kind.into()), Some(face.points.to_string())];
            [&names[..], &[face.offset, face.form_error, face.min, face.max].map(maybe), &[verdict(face.passed)]]
                .concat()
        });
        let bores = self.bores.iter().map(|bore| {
            let [x, y, z] = bore.nominal_centre.map(Some);
            let figures = [x, y, z, Some(bore.nominal_diameter), bore.diameter, bore.shift].map(maybe);
            [&[Some(list(&bore.faces, "+"))][..], &figures, &[verdict(bore.passed)]].concat()
        });
        [
            Table::new(header, [whole].into_iter()),
            Table::new(vec!["face", "kind", "points", "offset", "form", "min", "max", "verdict"], faces),
            Table::new(vec!["bore", "x", "y", "z", "nominal", "diameter", "shift", "verdict"], bores),
        ]
    }

    /// A row for each figure, with what it should be and what it is, to every digit.
    pub fn csv(&self) -> String {
        let mut text = String::from("item,faces,figure,nominal,measured,verdict\n");
        let mut add = |item: &str, faces: &str, figure: &str, [nominal, measured]: [Option<f64>; 2], passed| {
            let [nominal, measured] = [nominal, measured].map(|value| value.map_or(String::new(), |it| it.to_string()));
            text += &format!("{item},{faces},{figure},{nominal},{measured},{}\n", verdict(passed).unwrap_or_default());
        };
        let Summary { points, left_out, mean, rms, ref percentiles, within, unseen } = self.summary;
        let figures = [
            ("points", points as f64),
            ("left_out", left_out as f64),
            ("mean", mean),
            ("rms", rms),
            ("unseen", unseen),
        ];
        let figures = figures.map(|(name, value)| (name.to_owned(), Some(value))).into_iter();
        let figures = figures.chain(percentiles.iter().map(|(percent, &value)| (format!("p{percent}"), Some(value))));
        for (name, value) in figures.chain([("within".into(), within), ("tolerance".into(), self.tolerance)]) {
            add("part", "", &name, [None, value], self.passed);
        }
        for FaceReport { face, kind, offset, form_error, min, max, passed, .. } in &self.faces {
            for (name, value) in [("offset", offset), ("form_error", form_error), ("min", min), ("max", max)] {
                add(kind, &face.to_string(), name, [Some(0.0), *value], *passed);
            }
        }
        for bore in &self.bores {
            let faces = list(&bore.faces, " ");
            add("bore", &faces, "diameter", [Some(bore.nominal_diameter), bore.diameter], bore.passed);
            for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
                add(
                    "bore",
                    &faces,
                    name,
                    [Some(bore.nominal_centre[axis]), bore.centre.map(|it| it[axis])],
                    bore.passed,
                );
            }
            add("bore", &faces, "shift", [Some(0.0), bore.shift], bore.passed);
        }
        text
    }
}

impl Table {
    /// Without the columns that are empty throughout.
    fn new(header: Vec<&'static str>, rows: impl Iterator<Item = Vec<Option<String>>>) -> Self {
        let rows = Vec::from_iter(rows);
        let used = Vec::from_iter((0..header.len()).filter(|&column| rows.iter().any(|row| row[column].is_some())));
        let cells = |row: &Vec<Option<String>>| used.iter().map(|&at| row[at].clone().unwrap_or_default()).collect();
        Self { header: used.iter().map(|&column| header[column]).collect(), rows: rows.iter().map(cells).collect() }
    }
}

fn verdict(passed: Option<bool>) -> Option<String> {
    passed.map(|passed| if passed { "pass" } else { "FAIL" }.into())
}

fn list(faces: &[usize], between: &str) -> String {
    Vec::from_iter(faces.iter().map(usize::to_string)).join(between)
}
