//! A JSON object whose long lists are made as they are written. As one tree, a survey's would outgrow its tiles.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::Value;

enum Member<'a> {
    One(Value),
    List(Box<dyn Iterator<Item = Value> + 'a>),
}

/// Its members are sorted by name, as a [`Value`]'s are.
#[derive(Default)]
pub(crate) struct Object<'a>(BTreeMap<&'static str, Member<'a>>);

impl<'a> Object<'a> {
    /// With another member, if there is a value for it.
    pub fn with(mut self, name: &'static str, value: Option<Value>) -> Self {
        self.0.extend(value.map(|value| (name, Member::One(value))));
        self
    }

    pub fn with_list(mut self, name: &'static str, items: impl Iterator<Item = Value> + 'a) -> Self {
        self.0.insert(name, Member::List(Box::new(items)));
        self
    }

    pub fn into_value(self) -> Value {
        Value::from_iter(self.0.into_iter().map(|(name, member)| match member {
            Member::One(value) => (name, value),
            Member::List(items) => (name, items.collect()),
        }))
    }

    /// As one line.
    pub fn write(self, mut out: impl Write) -> io::Result<()> {
        let comma = |number: usize| if number > 0 { "," } else { "" };
        write!(out, "{{")?;
        for (number, (name, member)) in self.0.into_iter().enumerate() {
            write!(out, "{}\"{name}\":", comma(number))?;
            match member {
                Member::One(value) => write!(out, "{value}")?,
                Member::List(items) => {
                    write!(out, "[")?;
                    items.enumerate().try_for_each(|(number, item)| write!(out, "{}{item}", comma(number)))?;
                    write!(out, "]")?;
                }
            }
        }
        writeln!(out, "}}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_written_is_the_whole_value_s_text() {
        let object = || {
            let lists = Object::default().with_list("z", (0..3).map(|at| json!([at]))).with_list("a", [].into_iter());
            lists.with("name", Some(json!("a \"b\""))).with("left out", None)
        };
        let (whole, mut text) = (json!({ "a": [], "name": "a \"b\"", "z": [[0], [1], [2]] }), Vec::new());
        object().write(&mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), format!("{whole}\n"));
        assert_eq!(object().into_value(), whole);
    }
}
