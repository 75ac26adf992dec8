//! Line plots, as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// In pixels, without the legend, which stands to the right.
const CHART: (u32, u32) = (680, 440);
const LEGEND_ROW: i32 = 22;
const LEGEND_TOP: i32 = 52;
/// A series with more points has no markers, and its spread is a band in place of bars.
const FEW: usize = 20;
/// Axes overflow somewhat above this, so larger values count as infinite.
const LARGEST: f64 = 1e30;
const COLOURS: [u32; 14] = [
    0x1f6fc4, 0xe8710a, 0x1e9648, 0xd62839, 0x8a4fc7, 0x8c564b, 0xe667b8, 0x12b0c4, 0xa3a614, 0x222222, 0x8c96a3,
    0xf2b705, 0x14356b, 0x7ccf6b,
];

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Lines over shared axes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plot {
    /// Above the plot.
    pub title: String,
    /// Below the horizontal axis.
    pub x_label: String,
    /// Beside the vertical axis.
    pub y_label: String,
    /// In the legend's order. The nth dashed series has the colour of the nth solid one.
    pub series: Vec<Series>,
}

/// One line of a plot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// For the legend.
    pub name: String,
    /// Joined in this order. One that is not finite leaves a gap.
    pub points: Vec<[f64; 2]>,
    /// Empty, or a ± on y for each point.
    pub spread: Vec<f64>,
    /// Dashed with hollow markers, as for published figures.
    pub dashed: bool,
}

/// A point of a series, with the ends of its spread.
#[derive(Clone, Copy)]
struct Reading {
    x: f64,
    y: f64,
    low: f64,
    high: f64,
}

impl Plot {
    /// The text of an SVG file.
    pub fn svg(&self) -> String {
        let longest = self.series.iter().map(|series| series.name.chars().count()).max();
        let width = CHART.0 + longest.map_or(0, |letters| 56 + 8 * letters as u32);
        let height = CHART.1.max((LEGEND_TOP + LEGEND_ROW * self.series.len() as i32) as u32);
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area())
            .expect("writing to memory cannot fail");
        svg
    }

    fn draw(&self, page: DrawingArea<SVGBackend, Shift>) -> Drawn {
        page.fill(&WHITE)?;
        let (left, legend) = page.split_horizontally(CHART.0);
        let runs: Vec<_> = self.series.iter().map(Series::runs).collect();
        let readings = || runs.iter().flatten().flatten();
        let across = axis(readings().map(|reading| reading.x));
        let up = axis(readings().flat_map(|reading| [reading.low, reading.high]));
        let mut chart = ChartBuilder::on(&left)
            .caption(printable(&self.title), ("sans-serif", 21))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(across.clone(), up.clone())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .axis_style(BLACK.mix(0.5))
            .label_style(("sans-serif", 15))
            .axis_desc_style(("sans-serif", 17))
            .x_label_formatter(&|&value| tick(value, &across))
            .y_label_formatter(&|&value| tick(value, &up))
            .x_desc(printable(&self.x_label))
            .y_desc(printable(&self.y_label))
            .draw()?;

        for (row, (series, runs)) in self.series.iter().zip(&runs).enumerate() {
            let rank = self.series[..row].iter().filter(|other| other.dashed == series.dashed).count();
            let [_, red, green, blue] = COLOURS[rank % COLOURS.len()].to_be_bytes();
            let (colour, few) = (RGBColor(red, green, blue), series.points.len() <= FEW);
            let pen = Pen { colour, dashed: series.dashed };
            for run in runs {
                let marked = few || run.len() == 1;
                let spread = run.iter().filter(|reading| reading.low < reading.high);
                if marked {
                    chart
                        .draw_series(spread.map(|at| ErrorBar::new_vertical(at.x, at.low, at.y, at.high, colour, 7)))?;
                } else if spread.count() > 0 {
                    let outline = run.iter().map(|at| (at.x, at.low)).chain(run.iter().rev().map(|at| (at.x, at.high)));
                    chart.draw_series([Polygon::new(outline.collect::<Vec<_>>(), colour.mix(0.15))])?;
                }
                let path: Vec<_> = run.iter().map(|at| chart.backend_coord(&(at.x, at.y))).collect();
                pen.draw(&page, &path, if marked { &path } else { &[] })?;
            }
            let y = LEGEND_TOP + LEGEND_ROW * row as i32;
            pen.draw(&legend, &[(0, y), (34, y)], few.then_some((17, y)).as_slice())?;
            let style = TextStyle::from(("sans-serif", 16)).pos(Pos::new(HPos::Left, VPos::Center));
            legend.draw_text(&printable(&series.name), &style, (42, y))?;
        }
        page.present()
    }
}

impl Series {
    /// The stretches between points that cannot be drawn.
    fn runs(&self) -> Vec<Vec<Reading>> {
        let drawable = |value: &f64| value.abs() < LARGEST;
        let reading = |(at, &[x, y]): (usize, &[f64; 2])| {
            let spread = self.spread.get(at).copied().filter(drawable).map_or(0.0, f64::abs);
            Reading { x, y, low: y - spread, high: y + spread }
        };
        let readings: Vec<_> = self.points.iter().enumerate().map(reading).collect();
        let runs = readings.split(|reading| ![reading.x, reading.y].iter().all(drawable));
        runs.filter(|run| !run.is_empty()).map(<[_]>::to_vec).collect()
    }
}

/// How a series looks, in the plot and in the legend.
struct Pen {
    colour: RGBColor,
    dashed: bool,
}

impl Pen {
    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, path: &[(i32, i32)], markers: &[(i32, i32)]) -> Drawn {
        let stroke = self.colour.stroke_width(2);
        if self.dashed {
            area.draw(&plotters::element::DashedPathElement::new(path.to_vec(), 6, 4, stroke))?;
        } else {
            area.draw(&PathElement::new(path, stroke))?;
        }
        for &centre in markers {
            area.draw(&Circle::new(centre, 4, self.colour.filled()))?;
            if self.dashed {
                area.draw(&Circle::new(centre, 2, WHITE.filled()))?;
            }
        }
        Ok(())
    }
}

/// A range with room around the values, even if there is one or none.
fn axis(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    let margin = match high - low {
        _ if size < 1e-12 => 1.0,
        span if span < 1e-5 * size => 0.1 * size,
        span => 0.04 * span,
    };
    low - margin..high + margin
}

/// The number without the rounding errors that stepping along the axis gave it.
fn tick(value: f64, axis: &Range<f64>) -> String {
    match value.abs() {
        size if size < 1e-6 * (axis.end - axis.start) => "0".into(),
        1e-4..1e7 => format!("{}", value as f32),
        _ => format!("{:e}", value as f32),
    }
}

/// XML cannot hold these characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}
