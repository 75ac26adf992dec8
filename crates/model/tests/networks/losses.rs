//! Each loss term on a case small enough to work out.

use sfd_model::ops::{tensor, values};
use sfd_model::*;

#[test]
fn each_term_has_its_value() {
    let logit = |chance: f32| (chance / (1.0 - chance)).ln();
    let rows = [[logit(0.6), logit(0.2), 3.0, 0.0, 0.0], [logit(0.3), logit(0.9), 9.0, 9.0, 9.0]];
    let output = tensor(rows.concat(), 5, &Device::flex());
    let targets = [Target { sharp: 1.0, boundary: Some(0.0), offset: Some([0.0, 4.0, 0.0]) }, Target::default()];
    let none = Loss { tversky: 0.0, dice: 0.0, ..Loss::default() };
    let (tversky, dice) = ((1.0 - 0.6 / (0.6 + 0.8 * 0.3 + 0.2 * 0.4f32)).powf(1.5), 1.0 - 1.2 / 1.9);
    let cases = [
        (Loss::default(), 0.7 * tversky + 0.3 * dice),
        (Loss { dice: 1.0, ..none }, dice),
        (Loss { cross_entropy: 1.0, ..none }, -(0.6f32.ln() + 0.7f32.ln()) / 2.0),
        (Loss { boundary: 1.0, ..none }, -0.8f32.ln() / 2.0),
        (Loss { offset: 1.0, ..none }, 25.01f32.sqrt() / 2.0),
    ];
    for (loss, expected) in cases {
        let actual = values(loss.of(output.clone(), &targets))[0];
        assert!((actual - expected).abs() < 1e-5, "{loss:?} gives {actual}, not {expected}");
    }
}
