//! The worker's side of the pipe.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, panic, process, thread};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::{Message, receive, send};
use crate::job::Job;
use crate::subject;

/// A step of a bounded job that computes for longer hangs. Processor time does not depend on the machine's load.
const PROCESSOR_SECONDS: u64 = 20;
/// Catches a deadlock, which uses no processor time.
const STALL: Duration = Duration::from_secs(900);
const MEMORY_BYTES: u64 = 6 << 30;

/// Runs the jobs that a [`Worker`](super::Worker) sends to standard input, until that ends.
pub fn serve() {
    _ = set_parent_process_death_signal(Some(Signal::KILL));
    limit(Resource::Core, Some(0));
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        tell(&Message::Panicked(format!("panic at {place}: {}", panic.payload_as_str().unwrap_or_default())));
        process::exit(1);
    }));
    while let Ok(job) = receive::<Job>(&mut io::stdin().lock()) {
        limit(Resource::Data, job.is_bounded.then_some(MEMORY_BYTES));
        let (running, ended) = mpsc::channel::<()>();
        if job.is_bounded {
            thread::spawn(move || {
                if ended.recv_timeout(STALL) == Err(RecvTimeoutError::Timeout) {
                    tell(&Message::Stalled);
                }
            });
        }
        let answer = subject::run(&job, &|place| {
            let used = clock_gettime(ClockId::ProcessCPUTime).tv_sec as u64;
            limit(Resource::Cpu, job.is_bounded.then_some(used + PROCESSOR_SECONDS));
            tell(&Message::Reached(place.clone()));
        });
        drop(running);
        tell(&Message::Done(answer));
    }
}

/// Where the hard limit is lower, that one holds.
fn limit(resource: Resource, current: Option<u64>) {
    _ = setrlimit(resource, Rlimit { current, ..getrlimit(resource) });
}

fn tell(message: &Message) {
    if send(&mut io::stdout().lock(), message).is_err() {
        process::exit(1);
    }
}
