//! The sharp curves in a feature file.

use std::io::{self, BufRead, BufReader, Read};

use saphyr_parser::{Event, Parser};

/// The `vert_indices` of each curve with `sharp: true`, or why there are none.
pub(crate) fn sharp_curves(yaml: &mut dyn Read) -> Result<Vec<Vec<u32>>, String> {
    let parsed = curves_section(yaml).map_err(|cause| cause.to_string()).and_then(|text| parse(&text));
    match parsed {
        Ok(curves) if curves.is_empty() => Err("it has no sharp curve".into()),
        Ok(curves) => Ok(curves),
        Err(cause) => Err(format!("its feature file is damaged: {cause}")),
    }
}

/// The lines from `curves:` to the next key of the top level, which leaves most of the file unread.
fn curves_section(yaml: &mut dyn Read) -> io::Result<String> {
    let mut section = String::new();
    for line in BufReader::new(yaml).lines() {
        let line = line?;
        if !section.is_empty() && line.starts_with(char::is_alphabetic) {
            break;
        }
        if !section.is_empty() || line.starts_with("curves:") {
            section.extend([&line, "\n"]);
        }
    }
    if section.is_empty() { Err(io::Error::other("`curves` is missing")) } else { Ok(section) }
}

fn parse(text: &str) -> Result<Vec<Vec<u32>>, String> {
    /// The file's mapping, the list of curves, then one curve.
    const IN_CURVE: usize = 3;
    let (mut curves, mut vertices, mut sharp) = (Vec::new(), Vec::new(), false);
    let (mut depth, mut key) = (0, None);
    for event in Parser::new_from_str(text) {
        match event.map_err(|cause| cause.to_string())?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => {
                if depth == IN_CURVE {
                    let (vertices, sharp) = (std::mem::take(&mut vertices), std::mem::take(&mut sharp));
                    curves.extend((sharp && !vertices.is_empty()).then_some(vertices));
                }
                depth -= 1;
                key.take_if(|_| depth <= IN_CURVE);
            }
            Event::Scalar(text, ..) if depth == IN_CURVE => match key.take() {
                None => key = Some(text),
                Some(key) => sharp |= key == "sharp" && text.eq_ignore_ascii_case("true"),
            },
            Event::Scalar(text, ..) if key.as_deref() == Some("vert_indices") => {
                vertices.push(text.parse().map_err(|_| format!("{text:?} is not a vertex's index"))?);
            }
            Event::Alias(_) if depth == IN_CURVE => key = None,
            _ => {}
        }
    }
    Ok(curves)
}
