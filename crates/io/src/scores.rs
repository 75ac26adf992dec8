//! A file of nothing but one score a point.

use std::path::Path;

use crate::error::Outcome;
use crate::files::load;
use crate::npy::Array;
use crate::text::{decode, statements, value};
use crate::{Error, Format, npz};

/// The numbers of a file that holds one a row and no points: a NumPy array, alone in an archive or not, or a column of
/// text under any header. Of two classes' probabilities it gives the second's. `None` for any other file.
pub fn read_scores(path: &Path) -> Result<Option<Vec<f64>>, Error> {
    let read = || match load(path)? {
        (Format::Npy, bytes) => of_array(&bytes),
        (Format::Npz, bytes) => match &npz::unzip(&bytes)?[..] {
            [(_, bytes)] => of_array(bytes),
            _ => Ok(None),
        },
        (Format::Text, bytes) => Ok(of_text(&decode(&bytes))),
        _ => Ok(None),
    };
    read().map_err(|cause: String| Error::new(path, cause))
}

fn of_array(bytes: &[u8]) -> Outcome<Option<Vec<f64>>> {
    let array = Array::parse(bytes)?;
    match array.shape() {
        _ if array.is_structured() => Ok(None),
        [_] | [_, 1] | [1, _] => Ok(Some(array.flat()?.to_f64())),
        [_, 2] => {
            let numbers = array.flat()?.to_f64();
            let second = |&[plain, sharp]: &[f64; 2]| ((plain + sharp - 1.0).abs() < 0.01).then_some(sharp);
            let scores = numbers.as_chunks().0.iter().map(second).collect::<Option<_>>();
            scores.map(Some).ok_or_else(|| "its two columns do not add up to 1; save one score a point".into())
        }
        _ => Ok(None),
    }
}

fn of_text(text: &str) -> Option<Vec<f64>> {
    let cells = statements(text).map(|(_, line)| value(line.trim_matches(['"', ',', ';'])));
    cells.skip_while(Option::is_none).collect::<Option<Vec<f64>>>().filter(|scores| !scores.is_empty())
}
