//! Errors in the user's terms, with the source lines that they point at.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// A program's text. A binary model's is a listing with a line per node.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
}

/// A range of bytes in the module's [`Source`]. The default, an empty range at 0, is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    /// The first is the primary one.
    pub labels: Vec<(Location, String)>,
    pub help: Option<String>,
}

/// A diagnostic with its source lines copied in, so that it outlives the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub message: String,
    pub excerpts: Vec<Excerpt>,
    pub help: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    pub text: String,
    /// The bytes of `text` to underline.
    pub span: Range<usize>,
    pub label: String,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), labels: Vec::new(), help: None }
    }

    pub fn at(self, location: Location) -> Diagnostic {
        self.label(location, "")
    }

    pub fn label(mut self, location: Location, text: impl Into<String>) -> Diagnostic {
        if location != Location::default() {
            self.labels.push((location, text.into()));
        }
        self
    }

    /// Points at `location` unless the diagnostic already has a place.
    pub fn or_at(self, location: Location) -> Diagnostic {
        if self.labels.is_empty() { self.at(location) } else { self }
    }

    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    pub fn report(self, source: &Source) -> Report {
        source.reports(vec![self]).remove(0)
    }
}

impl Source {
    /// The report of each diagnostic. The text is scanned once, however many there are.
    pub fn reports(&self, diagnostics: Vec<Diagnostic>) -> Vec<Report> {
        let labels = diagnostics.iter().flat_map(|diagnostic| &diagnostic.labels);
        let scanned = &self.text[..self.text.floor_char_boundary(labels.map(|label| label.0.start).max().unwrap_or(0))];
        let newlines: Vec<usize> = scanned.match_indices('\n').map(|(at, _)| at).collect();
        let excerpt = |(location, label): (Location, String)| {
            self.excerpt(location, 1 + newlines.partition_point(|&at| at < location.start), label)
        };
        let report = |Diagnostic { message, labels, help }| Report {
            message,
            excerpts: labels.into_iter().map(excerpt).collect(),
            help,
        };
        diagnostics.into_iter().map(report).collect()
    }

    /// The first line of `location`. A line can hold megabytes of weights, so only the part near its start is kept.
    fn excerpt(&self, location: Location, line: usize, label: String) -> Excerpt {
        const CONTEXT: usize = 200;
        let text = &self.text;
        let start = text.floor_char_boundary(location.start);
        let near = text.floor_char_boundary(start.saturating_sub(CONTEXT))..text.floor_char_boundary(start + CONTEXT);
        let from = text[near.start..start].rfind('\n').map_or(near.start, |at| near.start + at + 1);
        let to = text[start..near.end].find(['\r', '\n']).map_or(near.end, |at| start + at);
        Excerpt {
            file: self.name.clone(),
            line,
            text: text[from..to].to_owned(),
            span: start - from..text.floor_char_boundary(location.end.clamp(start, to)) - from,
            label,
        }
    }
}

impl Report {
    /// An error with no place in any source.
    pub fn new(message: impl Into<String>) -> Report {
        Report { message: message.into(), excerpts: Vec::new(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Report {
        Report { help: Some(help.into()), ..self }
    }

    /// Puts what was being done in front of the message.
    pub fn context(self, what: impl fmt::Display) -> Report {
        Report { message: format!("{what}: {}", self.message), ..self }
    }

    /// Fills in the `{}`s of a failed assert's message.
    pub fn with_values(mut self, values: &[i64]) -> Report {
        for value in values {
            self.message = self.message.replacen("{}", &value.to_string(), 1);
        }
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let snippets = self.excerpts.iter().enumerate().map(|(position, excerpt)| {
            let kind = if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let label = Some(excerpt.label.as_str()).filter(|label| !label.is_empty());
            let annotation = kind.span(excerpt.span.clone()).label(label);
            Snippet::source(&excerpt.text).path(&excerpt.file).line_start(excerpt.line).annotation(annotation)
        });
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let group = Level::ERROR.primary_title(&self.message).elements(snippets).elements(help);
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

impl std::error::Error for Report {}
