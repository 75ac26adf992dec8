//! Results on standard output; progress, warnings and errors on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Without a terminal, progress gets a line this often.
const PAUSE: Duration = Duration::from_secs(10);

/// A bar's clock moves this often, also while a step reports nothing.
const TICK: Duration = Duration::from_millis(500);

pub struct Console {
    quiet: bool,
    json: bool,
    /// The bar of the stage in progress, whose name is its message.
    bar: Mutex<Option<ProgressBar>>,
    last_line: Mutex<Instant>,
}

impl Console {
    pub fn new(quiet: bool, json: bool) -> Self {
        Self { quiet, json, bar: Mutex::new(None), last_line: Mutex::new(Instant::now()) }
    }

    /// Draws a bar with the time left, if standard error is a terminal, and else writes a line now and then.
    pub fn progress(&self, stage: &str, done: usize, total: Option<usize>) {
        if self.quiet {
            return;
        }
        let mut current = self.bar.lock().expect("nothing panics while drawing");
        let bar = match current.take().filter(|bar| bar.message() == stage) {
            Some(bar) => bar,
            None => {
                let template = if total.is_some() {
                    "{msg} {wide_bar} {percent}% in {elapsed}, {eta} left"
                } else {
                    "{msg}: {pos}"
                };
                let style = ProgressStyle::with_template(template).expect("the template is valid");
                let bar = ProgressBar::no_length()
                    .with_style(style)
                    .with_message(stage.to_owned())
                    .with_position(done as u64);
                bar.reset_eta();
                bar.enable_steady_tick(TICK);
                bar
            }
        };
        total.inspect(|&total| bar.set_length(total as u64));
        bar.set_position(done as u64);
        let is_due = bar.is_hidden() && self.last_line.lock().expect("nothing panics while drawing").elapsed() > PAUSE;
        *current = Some(bar);
        drop(current);
        if is_due {
            self.say(
                total.map_or(format!("{stage}: {done}"), |total| format!("{stage}: {}%", 100 * done / total.max(1))),
            );
        }
    }

    pub fn status(&self, line: impl Display) {
        if !self.quiet {
            self.say(line);
        }
    }

    pub fn warn(&self, line: impl Display) {
        self.say(format!("warning: {line}"));
    }

    pub fn error(&self, line: impl Display) {
        self.clear();
        self.say(format!("error: {line}"));
    }

    /// Prints `value` as JSON if that was asked for, and else `lines`.
    pub fn result(&self, value: &impl Serialize, lines: impl IntoIterator<Item = String>) -> anyhow::Result<()> {
        self.clear();
        let text = if self.json {
            serde_json::to_string_pretty(value)?
        } else {
            lines.into_iter().map(plain).collect::<Vec<_>>().join("\n")
        };
        print(&text)
    }

    fn clear(&self) {
        self.bar.lock().expect("nothing panics while drawing").take();
    }

    fn say(&self, line: impl Display) {
        *self.last_line.lock().expect("nothing panics while drawing") = Instant::now();
        // A closed standard error is no reason to lose the work.
        let write = || drop(writeln!(io::stderr(), "{}", plain(line.to_string())));
        match &*self.bar.lock().expect("nothing panics while drawing") {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

/// Writes a line to standard output, whose reader may have had enough.
pub fn print(text: &str) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// With control characters spelled out, so that a name from a file can neither break a line nor steer the terminal.
pub fn plain(text: String) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}
