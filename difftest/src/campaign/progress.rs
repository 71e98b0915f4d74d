//! A bar on a terminal, and a line now and then anywhere else.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Tally;

const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new(total: Option<u64>, done: u64) -> Progress {
        let (bar, template) = match total {
            Some(total) => (ProgressBar::new(total), "{bar:30} {msg}, {eta} left"),
            None => (ProgressBar::no_length(), "{spinner} {msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("a valid template");
        let bar = bar.with_style(style).with_position(done).with_finish(ProgressFinish::AndClear);
        let progress = Progress { bar, last_line: Instant::now() };
        if done > 0 {
            progress.say(&format!("resuming after {done} programs"));
        }
        progress
    }

    pub fn show(&mut self, tally: &Tally) {
        let rate = tally.programs as f64 / tally.seconds;
        let line = format!("{} programs ({rate:.1} a second), {} mismatches", tally.programs, tally.mismatches);
        if self.bar.is_hidden() && self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            self.say(&line);
        }
        self.bar.set_position(tally.programs);
        self.bar.set_message(line);
    }

    pub fn say(&self, line: &str) {
        self.bar.suspend(|| _ = writeln!(io::stderr(), "{line}"));
    }
}
