//! Plots, read back from their SVG text.

use sfd_view::{Plot, Series};

fn line(points: &[[f64; 2]]) -> Series {
    Series { name: "line".into(), points: points.to_vec(), ..Series::default() }
}

fn svg(series: Vec<Series>) -> String {
    Plot { series, ..Plot::default() }.svg()
}

/// Every value of a numeric attribute.
fn numbers(svg: &str, name: &str) -> Vec<f64> {
    svg.split(&format!(" {name}=\"")).skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn markers_lie_where_the_values_say_and_left_of_the_legend() {
    let svg = svg(vec![line(&[[0.0, 60.0], [0.1, 50.0], [0.4, 40.0]])]);
    let (x, y) = (numbers(&svg, "cx"), numbers(&svg, "cy"));
    assert!(((x[2] - x[0]) / (x[1] - x[0]) - 4.0).abs() < 0.05);
    assert!(y[0] < y[1] && (y[0] + y[2] - 2.0 * y[1]).abs() <= 2.0);
    assert!(x[3] > x[2] + 30.0);
    assert!(svg.contains("\n0.3\n") && svg.contains("\n50\n"), "ticks are round numbers");
}

#[test]
fn long_series_have_a_band_and_no_markers() {
    let points: Vec<_> = (0..100).map(|epoch| [f64::from(epoch); 2]).collect();
    let svg = svg(vec![Series { spread: vec![2.0; 100], ..line(&points) }]);
    assert!(svg.contains("<polygon") && !svg.contains("<circle"));
}

#[test]
fn any_values_give_axes_and_the_finite_ones_are_drawn() {
    let odd = [0.0, 1e-300, -3.0, 1e20, 1e20 + 2e4, f64::MAX, f64::NAN, f64::NEG_INFINITY];
    for (a, b) in odd.into_iter().flat_map(|a| odd.map(|b| (a, b))) {
        let svg = svg(vec![line(&[[a, a], [b, b]]), Series { dashed: true, spread: vec![b], ..line(&[]) }]);
        let drawable = [a, b].iter().filter(|value| value.abs() < 1e21).count();
        assert_eq!(numbers(&svg, "cx").iter().filter(|&&x| (80.0..664.0).contains(&x)).count(), drawable, "{a} {b}");
        assert!(svg.matches("<text").count() > 8 && !svg.contains("NaN"), "{a} {b}");
    }
    assert!(svg(vec![]).ends_with("</svg>\n"));
}

#[test]
fn names_stay_text() {
    let name = String::from("<script>&\u{1}");
    let series = vec![Series { name: name.clone(), ..Series::default() }];
    let svg = Plot { title: name.clone(), x_label: name.clone(), y_label: name, series }.svg();
    assert_eq!(svg.matches("&lt;script&gt;&amp; ").count(), 4);
}
