//! How well found faces agree with true ones.

use std::collections::{BTreeMap, BTreeSet};

/// One cloud's scores. Shares are from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    /// The mean intersection over union of the true faces that count, if there are any. Faces are matched one to one,
    /// the best pairs first, and a true face without a match scores 0.
    pub iou: Option<f64>,
    /// The share of the points whose face is of the right kind.
    pub right_kind: f64,
    /// The found faces that match no true one, however small. The IoU takes no notice of those.
    pub spurious: usize,
}

impl Overlap {
    /// Each side is a face for each row, or -1, and a kind for each face. True faces of `fewest` rows or more count.
    pub fn of(found: (&[i32], &[&str]), truth: (&[i32], &[&str]), fewest: usize) -> Self {
        let (mut shared, mut sizes) =
            (BTreeMap::<[i32; 2], usize>::new(), [(); 2].map(|()| BTreeMap::<i32, usize>::new()));
        for (&own, &theirs) in found.0.iter().zip(truth.0) {
            *shared.entry([own, theirs]).or_default() += 1;
            *sizes[0].entry(own).or_default() += 1;
            *sizes[1].entry(theirs).or_default() += 1;
        }
        shared.retain(|pair, _| pair.iter().all(|&face| face >= 0));
        let is_right = |[own, theirs]: [i32; 2]| found.1.get(own as usize) == truth.1.get(theirs as usize);
        let right: usize = shared.iter().filter(|pair| is_right(*pair.0)).map(|pair| pair.1).sum();

        let counts = |face: i32| face >= 0 && sizes[1][&face] >= fewest;
        let iou = |(&[own, theirs], &both): (&[i32; 2], &usize)| {
            (both as f64 / (sizes[0][&own] + sizes[1][&theirs] - both) as f64, own, theirs)
        };
        let mut pairs: Vec<_> = shared.iter().map(iou).collect();
        pairs.sort_by(|a, b| counts(b.2).cmp(&counts(a.2)).then(b.0.total_cmp(&a.0)));
        let (mut used, mut matched, mut sum) = (BTreeSet::new(), BTreeSet::new(), 0.0);
        for (iou, own, theirs) in pairs {
            if !used.contains(&own) && matched.insert(theirs) {
                used.insert(own);
                sum += if counts(theirs) { iou } else { 0.0 };
            }
        }
        let faces = sizes[1].keys().filter(|&&face| counts(face)).count();
        Self {
            iou: (faces > 0).then(|| sum / faces as f64),
            right_kind: right as f64 / truth.0.len().max(1) as f64,
            spurious: found.1.len() - used.len(),
        }
    }
}
