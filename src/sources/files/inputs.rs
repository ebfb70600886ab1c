//! Finds the files behind the command line's paths, and hands each to the reader for its kind.

use std::{
    fs,
    io::{self, BufRead, IsTerminal, Read, Seek},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::SystemTime,
};

use anyhow::{Result, anyhow, bail};
use walkdir::WalkDir;

use super::{
    Progress, Remarks,
    history::{self, History},
    origin,
    stream::Stream,
};
use crate::{
    model::{LogOrigin, Name, SkipReason, Source, Time, limits::LABEL_BYTES},
    sources::decode::{
        kind::{Identity, Kind, identify},
        log::Calendar,
        records::{ReadError, Records},
        unpack::{Unpacked, unpack},
    },
};

const EXPECTED: &str = "a recording, the output of `kubectl get -w -o json`, an audit log or a controller's log";

type TextRecords<'a> = Records<Box<dyn BufRead + 'a>>;

struct Input {
    path: PathBuf,
    /// It was asked for, rather than found in a folder or an archive.
    is_named: bool,
    modified: Time,
}

impl Input {
    /// A long path keeps its end.
    fn name(&self) -> Name {
        let path = if self.path == Path::new("-") { "stdin".into() } else { self.path.to_string_lossy() };
        path[path.ceil_char_boundary(path.len().saturating_sub(LABEL_BYTES))..].into()
    }
}

enum Opened<'a> {
    Text(Identity, Box<TextRecords<'a>>),
    Tar(Box<dyn Read + 'a>),
}

struct Reader<'a> {
    progress: &'a Arc<Progress>,
    history: &'a mut History,
    remarks: &'a mut Remarks,
    streams: Vec<Stream>,
    /// A time from a file that states the year, for the logs that do not.
    dated: Option<Time>,
    /// Beside what `history` holds.
    has_read: bool,
    /// Why each file that was asked for is of no use.
    refusals: Vec<String>,
}

/// Reads all but the recordings into `history`, and returns those opened.
pub fn read(
    paths: &[PathBuf],
    progress: &Arc<Progress>,
    history: &mut History,
    remarks: &mut Remarks,
) -> Result<Vec<Stream>> {
    let mut reader =
        Reader { progress, history, remarks, streams: Vec::new(), dated: None, has_read: false, refusals: Vec::new() };
    let mut inputs = Vec::new();
    for path in paths {
        reader.find(path, &mut inputs)?;
    }
    // A pipe can be opened only once. A file is closed again, since a folder may hold thousands.
    let mut surveyed = Vec::new();
    for input in inputs {
        let pipe = if input.path.is_file() && input.path != Path::new("-") {
            reader.note_date(&fs::File::open(&input.path).and_then(open));
            None
        } else {
            Some(reader.open_path(&input.path)).inspect(|opened| reader.note_date(opened))
        };
        surveyed.push((input, pipe));
    }
    for (input, pipe) in surveyed {
        match pipe.unwrap_or_else(|| reader.open_path(&input.path)) {
            Ok(Opened::Tar(archive)) => reader.read_archive(&input, archive)?,
            Ok(Opened::Text(identity, records)) if is_stream(identity.kind, &input) => {
                reader.add_stream(&input, *records)
            }
            Ok(Opened::Text(identity, records)) => reader.read_text(&input, identity.kind, *records)?,
            Err(error) => reader.fail(&input, &error),
        }
    }
    reader.finish(paths)
}

fn is_stream(kind: Kind, input: &Input) -> bool {
    kind == Kind::Watch || (kind == Kind::Snapshot && input.is_named)
}

fn open<'a>(file: impl Read + 'a) -> io::Result<Opened<'a>> {
    match unpack(file)? {
        Unpacked::Tar(archive) => Ok(Opened::Tar(archive)),
        Unpacked::Zip => Err(io::Error::other("it is a zip archive; unzip it and give the folder")),
        Unpacked::Text(text) => {
            let mut records = Records::new(text);
            Ok(Opened::Text(identify(&mut records), Box::new(records)))
        }
    }
}

impl Reader<'_> {
    fn find(&mut self, path: &Path, inputs: &mut Vec<Input>) -> Result<()> {
        let mut add = |path: &Path, is_named, size, modified: io::Result<SystemTime>| {
            self.progress.total.fetch_add(size, Ordering::Relaxed);
            let modified = modified.ok().and_then(|time| time.try_into().ok()).unwrap_or_else(jiff::Timestamp::now);
            inputs.push(Input { path: path.into(), is_named, modified: modified.into() });
        };
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                bail!("`-` reads standard input, which is a terminal; pipe {EXPECTED} into it");
            }
            add(path, true, 0, Ok(SystemTime::now()));
            return Ok(());
        }
        let metadata =
            fs::metadata(path).map_err(|error| anyhow!("cannot read {}: {}", path.display(), cause(&error)))?;
        if !metadata.is_dir() {
            add(path, true, metadata.len(), metadata.modified());
            return Ok(());
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            match entry {
                // Links to files count, as in /var/log/containers. Links to folders might lead in a circle.
                Ok(entry) => match fs::metadata(entry.path()) {
                    Ok(metadata) if metadata.is_file() => add(entry.path(), false, metadata.len(), metadata.modified()),
                    _ => {}
                },
                Err(error) => self.remarks.say(format!("Part of {} was not read: {error}.", path.display())),
            }
        }
        Ok(())
    }

    fn open_path(&self, path: &Path) -> io::Result<Opened<'static>> {
        let file: Box<dyn Read> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(fs::File::open(path)?) };
        open(Counted { file, progress: self.progress.clone() })
    }

    fn note_date(&mut self, opened: &io::Result<Opened>) {
        if let Ok(Opened::Text(identity, _)) = opened {
            self.dated = self.dated.max(identity.dated);
        }
    }

    fn add_stream(&mut self, input: &Input, records: TextRecords<'static>) {
        self.has_read = true;
        self.streams.push(Stream::new(input.name(), records, input.modified));
    }

    fn read_text(&mut self, input: &Input, kind: Kind, mut records: TextRecords) -> Result<()> {
        let name = input.name();
        let refusal = match kind {
            Kind::Audit | Kind::Log | Kind::Dump => {
                self.has_read |= kind == Kind::Dump;
                let calendar = self.dated.map_or(Calendar::Before(input.modified), Calendar::Near);
                let origin =
                    if &*name == "stdin" { LogOrigin::File(name.clone()) } else { origin::of_file(&input.path) };
                let is_called_log = input.path.file_name().is_some_and(|name| name.to_string_lossy().contains(".log"));
                let is_surely_a_log =
                    matches!(origin, LogOrigin::Pod { .. }) || (kind == Kind::Log && (input.is_named || is_called_log));
                let file = history::File { name, kind, origin, calendar, is_surely_a_log };
                return self.history.read(file, records, self.remarks);
            }
            _ if !input.is_named => return Ok(()),
            Kind::Empty => {
                self.refusals.push(format!("{name} is empty"));
                return Ok(());
            }
            Kind::Yaml => format!("{name} is YAML; save it with `kubectl get -w -o json --show-managed-fields`"),
            _ => match records.next() {
                Some(Err(ReadError::Stream { error, .. })) => format!("cannot read {name}: {}", cause(&error)),
                _ => format!("{name} is not {EXPECTED}"),
            },
        };
        self.refuse(input, refusal);
        Ok(())
    }

    fn read_archive(&mut self, archive: &Input, bytes: Box<dyn Read>) -> Result<()> {
        let mut tar = tar::Archive::new(bytes);
        for entry in tar.entries()? {
            let mut entry = match entry {
                Ok(entry) if entry.header().entry_type().is_file() => entry,
                Ok(_) => continue,
                // The error may quote the archive.
                Err(error) => {
                    self.fail(
                        archive,
                        &if error.kind() == io::ErrorKind::Other { io::ErrorKind::InvalidData.into() } else { error },
                    );
                    break;
                }
            };
            let seconds = entry.header().mtime().ok().filter(|seconds| *seconds > 0);
            let modified = seconds.map_or(archive.modified, |seconds| Time::default().plus_seconds(seconds as f64));
            let path = format!("{}/{}", archive.name(), String::from_utf8_lossy(&entry.path_bytes()));
            let input = Input { path: path.into(), is_named: false, modified };
            // An archive gives one file at a time, and recordings are read side by side.
            let opened = copy_out(&mut entry).and_then(open);
            self.note_date(&opened);
            match opened {
                Ok(Opened::Text(identity, records)) if is_stream(identity.kind, &input) => {
                    self.add_stream(&input, *records)
                }
                Ok(Opened::Text(identity, records)) => self.read_text(&input, identity.kind, *records)?,
                Ok(Opened::Tar(_)) => self.fail(&input, &io::Error::other("it is an archive in an archive; unpack it")),
                Err(error) => self.fail(&input, &error),
            }
        }
        Ok(())
    }

    fn fail(&mut self, input: &Input, error: &io::Error) {
        self.refuse(input, format!("cannot read {}: {}", input.name(), cause(error)));
    }

    fn refuse(&mut self, input: &Input, refusal: String) {
        self.remarks.skip(Source::Watch, SkipReason::Malformed, || input.name().to_string());
        self.remarks.say(format!("Skipped: {refusal}."));
        if self.refusals.len() < Remarks::NAMED {
            self.refusals.push(refusal);
        }
    }

    fn finish(self, paths: &[PathBuf]) -> Result<Vec<Stream>> {
        if self.has_read || !self.history.is_empty() {
            Ok(self.streams)
        } else if self.refusals.is_empty() {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            bail!("no file in {} is {EXPECTED}", paths.join(" or "))
        } else {
            bail!("{}", self.refusals.join("; "))
        }
    }
}

fn copy_out(entry: &mut impl Read) -> io::Result<fs::File> {
    let mut file = tempfile::tempfile()?;
    io::copy(entry, &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// An error in words for the user.
pub fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut off".into(),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => "it is damaged".into(),
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        _ => error.to_string(),
    }
}

struct Counted {
    file: Box<dyn Read>,
    progress: Arc<Progress>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        self.progress.read.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}
