//! A long-lived process that runs jobs, so that a crash or a hang costs only that process.

mod serve;

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use isobit_ir::Report;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serve::serve;
use tempfile::TempDir;

use crate::job::{Answer, Job, Mode, Place};
use crate::{Mismatch, Subject, Symptom};

/// The kernel checks a limit on processor time against a sampled clock, which drifts from the exact one by several
/// percent on a busy machine. In an old process the drift alone would look like a hang.
const MAX_JOBS: u32 = 64;

/// How to start a process that calls [`serve`].
#[derive(Clone, Debug)]
pub struct WorkerCommand {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

pub struct Worker {
    command: WorkerCommand,
    /// Started when first needed, and again after it dies or retires.
    process: Option<Process>,
}

struct Process {
    child: Child,
    /// Holds its standard error and its temporary files, which a crash would leave behind.
    folder: TempDir,
    jobs_done: u32,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Reached(Place),
    Panicked(String),
    Stalled,
    Done(Answer),
}

impl Worker {
    pub fn new(command: WorkerCommand) -> Worker {
        Worker { command, process: None }
    }

    pub(crate) fn run(&mut self, job: &Job) -> Result<Answer, Report> {
        let cannot_start = |error| Report::new(format!("cannot start `{}`: {error}", self.command.program.display()));
        let mut process =
            self.process.take().map_or_else(|| Process::start(&self.command).map_err(cannot_start), Ok)?;
        let mut reached: Option<Place> = None;
        // A worker that has died shows at the read below.
        _ = send(process.child.stdin.as_mut().expect("it is piped"), job);
        let mut messages = BufReader::new(process.child.stdout.as_mut().expect("it is piped"));
        let (symptom, detail) = loop {
            match receive(&mut messages) {
                Ok(Message::Reached(place)) => reached = Some(place),
                Ok(Message::Done(answer)) => {
                    process.jobs_done += 1;
                    self.process = (process.jobs_done < MAX_JOBS).then_some(process);
                    return Ok(answer);
                }
                Ok(Message::Panicked(message)) => break (Symptom::Crash, message),
                Ok(Message::Stalled) => break (Symptom::Hang, "it waits for something that never happens".to_owned()),
                Err(_) => break process.last_words().map_err(cannot_start)?,
            }
        };
        let place = reached.ok_or_else(|| cannot_start(io::Error::other(detail.clone())))?;
        Ok(Answer { mismatches: vec![place.mismatch(symptom, detail)], ..Answer::default() })
    }

    /// Narrows a job of one entry to the call that went wrong, and to the midend if the fault shows there.
    pub(crate) fn narrow(&mut self, job: &mut Job, mismatch: Mismatch, mode: Mode) -> Result<Mismatch, Report> {
        let Some(position) = mismatch.place.call else { return Ok(mismatch) };
        job.entries[0].1 = vec![job.entries[0].1.swap_remove(position)];
        if job.setup.subject == Subject::Native
            && let Some(earlier) = self.run(&Job { mode, ..job.clone() })?.mismatches.pop()
        {
            job.mode = mode;
            return Ok(earlier);
        }
        Ok(mismatch)
    }
}

impl Process {
    fn start(command: &WorkerCommand) -> io::Result<Process> {
        let folder = tempfile::tempdir()?;
        let child = Command::new(&command.program)
            .args(&command.arguments)
            .env("TMPDIR", folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(folder.path().join("stderr"))?)
            // Ctrl-C is for the campaign, which lets its workers finish.
            .process_group(0)
            .spawn()?;
        Ok(Process { child, folder, jobs_done: 0 })
    }

    fn last_words(&mut self) -> io::Result<(Symptom, String)> {
        let status = self.child.wait()?;
        let messages = fs::read(self.folder.path().join("stderr"))?;
        Ok((symptom_of(status), format!("{status}\n{}", String::from_utf8_lossy(&messages)).trim().to_owned()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Until it is reaped, the group's number can belong to nothing else.
        if let Ok(None) = self.child.try_wait() {
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            _ = self.child.wait();
        }
    }
}

/// For a process that ended before its time.
pub(crate) fn symptom_of(status: ExitStatus) -> Symptom {
    if status.signal() == Some(Signal::XCPU.as_raw()) { Symptom::Hang } else { Symptom::Crash }
}

fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&[&bytes.len().to_le_bytes()[..], &bytes].concat())?;
    pipe.flush()
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    pipe.read_exact(&mut length)?;
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
