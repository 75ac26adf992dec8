//! TensorBoard's event files: protobuf messages in TFRecord's framing.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use prost::Message;

use crate::Result;
use crate::error::At;

#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    /// Optional, so that a zero is written too.
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

pub(crate) struct Events {
    file: File,
    path: PathBuf,
}

impl Events {
    /// Starts a file. TensorBoard reads a folder's files in the order of their names.
    pub fn create(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder).at(folder)?;
        let path = folder.join(format!("events.out.tfevents.{:.6}", now()));
        let mut events = Self { file: File::create(&path).at(&path)?, path };
        events.append(Event { file_version: Some("brain.Event:2".into()), ..Event::default() })?;
        Ok(events)
    }

    pub fn write(&mut self, step: usize, scalars: &[(&str, f64)]) -> Result<()> {
        let values = scalars.iter().map(|&(tag, value)| Scalar { tag: tag.into(), value: Some(value as f32) });
        self.append(Event {
            step: step as i64,
            summary: Some(Summary { values: values.collect() }),
            ..Event::default()
        })
    }

    fn append(&mut self, event: Event) -> Result<()> {
        let message = Event { wall_time: now(), ..event }.encode_to_vec();
        let length = (message.len() as u64).to_le_bytes();
        self.file.write_all(&[&length[..], &checksum(&length), &message, &checksum(&message)].concat()).at(&self.path)
    }
}

/// TFRecord's masked CRC-32C.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

/// In seconds.
fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
