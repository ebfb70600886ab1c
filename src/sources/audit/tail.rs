//! The lines that are appended to a path, as `tail -F` reads them: through rotation and truncation.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::backups;
use crate::{
    model::limits::LINE_BYTES,
    sources::decode::lines::{Lines, Piece},
};

const READ_BYTES: usize = 64 << 10;

/// A file that was emptied and has grown again no longer has these last bytes in their place.
const CHECKED_BYTES: usize = 512;

/// A writer may go on with a file that was renamed, until it is told to open the new one.
const LINGER: Duration = Duration::from_secs(30);

/// After so long without a look at the path, a file may have come and gone.
const STALL: Duration = Duration::from_secs(2);

/// Each is held open, so that it cannot be deleted before its turn.
const MAX_MISSED_FILES: usize = 64;

pub struct Tail {
    path: PathBuf,
    current: Option<Open>,
    /// The file before it, and when that last grew.
    rotated: Option<(Open, Instant)>,
    /// The files that came between those two, the oldest first.
    missed: VecDeque<Open>,
    last_look: Instant,
    has_lost_lines: bool,
}

impl Tail {
    /// Begins at the end of the file, or at the start of one that does not exist yet.
    pub fn new(path: PathBuf) -> io::Result<Self> {
        let mut current = Open::new(&path)?;
        current.iter_mut().try_for_each(Open::skip_to_end)?;
        Ok(Self {
            path,
            current,
            rotated: None,
            missed: VecDeque::new(),
            last_look: Instant::now(),
            has_lost_lines: false,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn has_file(&self) -> bool {
        self.current.is_some()
    }

    /// Whether lines may have been lost since the last call. Nothing tells how many.
    pub fn take_loss(&mut self) -> bool {
        std::mem::take(&mut self.has_lost_lines)
    }

    /// Reads a little, and returns whether there may be more at once.
    pub fn poll(&mut self, each: &mut impl FnMut(Piece)) -> io::Result<bool> {
        if let Some((rotated, grew)) = &mut self.rotated
            && rotated.read(each).unwrap_or(false)
        {
            *grew = Instant::now();
            return Ok(true);
        }
        if let Some(missed) = self.missed.front_mut() {
            if !missed.read(each).unwrap_or(false) {
                missed.finish(each);
                self.missed.pop_front();
            }
            return Ok(true);
        }
        let has_stalled = self.last_look.elapsed() > STALL;
        self.last_look = Instant::now();
        if let Some(replaced) = self.current.take_if(|open| !open.is_at(&self.path)) {
            let earlier = self.rotated.replace((replaced, Instant::now()));
            // At once, or it might be rotated away too while the rest of the old one is read.
            self.open_next(has_stalled, earlier.as_ref().map(|(open, _)| open.identity))?;
            if let Some((mut earlier, _)) = earlier {
                earlier.finish(each);
            }
            return Ok(true);
        }
        if self.current.is_none() {
            self.open_next(has_stalled, None)?;
            return Ok(self.current.is_some());
        }
        if let Some((mut over, _)) = self.rotated.take_if(|(_, grew)| grew.elapsed() > LINGER) {
            over.finish(each);
        }
        let Some(current) = &mut self.current else { return Ok(false) };
        let has_more = current.read(each)?;
        self.has_lost_lines |= std::mem::take(&mut current.was_emptied) && has_stalled;
        Ok(has_more)
    }

    /// Opens the file at the path, and the backups that were made since the rotated one, but for `already_read`.
    fn open_next(&mut self, has_stalled: bool, already_read: Option<Identity>) -> io::Result<()> {
        self.current = Open::new(&self.path)?;
        let (Some(current), Some((rotated, _))) = (&self.current, &self.rotated) else { return Ok(()) };
        let known = [Some(current.identity), Some(rotated.identity), already_read];
        let metadata = rotated.file.metadata()?;
        let Ok(backups) = backups::written_since(&self.path, metadata.modified()?) else {
            self.has_lost_lines |= has_stalled;
            return Ok(());
        };
        // Whatever removed the rotated file may have removed the next one too.
        let is_removed = metadata.nlink() == 0;
        self.has_lost_lines |= is_removed && has_stalled;
        // One compressed backup may be the copy of the rotated file.
        let compressed = backups.iter().filter(|backup| backup.is_compressed).count();
        self.has_lost_lines |= compressed > 1 || (compressed == 1 && has_stalled);
        for backup in backups {
            if backup.is_compressed || known.contains(&Some(identity(&backup.metadata))) {
                continue;
            }
            match Open::new(&backup.path) {
                Ok(Some(open)) if self.missed.len() < MAX_MISSED_FILES => self.missed.push_back(open),
                _ => self.has_lost_lines = true,
            }
        }
        Ok(())
    }
}

/// A file's device and inode.
type Identity = (u64, u64);

struct Open {
    file: File,
    identity: Identity,
    offset: u64,
    last_bytes: Vec<u8>,
    lines: Lines,
    /// Reading began inside a line.
    skips_first_line: bool,
    was_emptied: bool,
}

impl Open {
    fn new(path: &Path) -> io::Result<Option<Self>> {
        // To open a named pipe would wait for its writer.
        let file = match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
            _ => match File::open(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                file => file?,
            },
        };
        let identity = identity(&file.metadata()?);
        let lines = Lines::new(LINE_BYTES);
        Ok(Some(Self {
            file,
            identity,
            offset: 0,
            last_bytes: Vec::new(),
            lines,
            skips_first_line: false,
            was_emptied: false,
        }))
    }

    fn is_at(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| identity(&metadata) == self.identity)
    }

    fn skip_to_end(&mut self) -> io::Result<()> {
        self.offset = self.file.metadata()?.len();
        self.last_bytes = vec![0; self.offset.min(CHECKED_BYTES as u64) as usize];
        self.file.read_at(&mut self.last_bytes, self.offset.saturating_sub(CHECKED_BYTES as u64))?;
        self.skips_first_line = self.last_bytes.last().is_some_and(|last| *last != b'\n');
        Ok(())
    }

    /// Gives a last line that has no line break.
    fn finish(&mut self, each: &mut impl FnMut(Piece)) {
        self.lines.finish().into_iter().for_each(each);
    }

    fn read(&mut self, each: &mut impl FnMut(Piece)) -> io::Result<bool> {
        let mut buffer = vec![0; READ_BYTES];
        let length = self.file.read_at(&mut buffer, self.offset - self.last_bytes.len() as u64)?;
        let Some(mut new) = buffer[..length].strip_prefix(&self.last_bytes[..]) else {
            self.finish(each);
            (self.offset, self.last_bytes, self.skips_first_line) = (0, Vec::new(), false);
            self.lines = Lines::new(LINE_BYTES);
            self.was_emptied = true;
            return Ok(true);
        };
        let has_grown = !new.is_empty();
        self.offset += new.len() as u64;
        self.last_bytes = buffer[length.saturating_sub(CHECKED_BYTES)..length].into();
        // A writer that keeps its place in an emptied file leaves a hole before it.
        while let [0, rest @ ..] = new {
            new = rest;
        }
        while let Some(piece) = self.lines.next(&mut new) {
            if !(self.skips_first_line && piece.line == 1) {
                each(piece);
            }
        }
        Ok(has_grown)
    }
}

fn identity(metadata: &fs::Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const API_SERVERS_BACKUPS: [&str; 3] =
        ["audit-2026-03-01T10-00-00.000.log", "audit-2026-03-01T10-00-01.000.log", "audit-2026-03-01T10-00-02.000.log"];

    fn set_age(path: &Path, seconds: u64) {
        File::open(path).unwrap().set_modified(std::time::SystemTime::now() - Duration::from_secs(seconds)).unwrap();
    }

    fn append(path: &Path, text: &str) {
        File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn read(tail: &mut Tail) -> Vec<String> {
        let mut lines = Vec::new();
        while tail.poll(&mut |piece| lines.push(piece.text)).unwrap() {}
        lines
    }

    fn start(existing: Option<&str>) -> (tempfile::TempDir, PathBuf, Tail) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("audit.log");
        existing.into_iter().for_each(|text| append(&path, text));
        (folder, path.clone(), Tail::new(path).unwrap())
    }

    #[test]
    fn only_whole_new_lines_are_read() {
        let (_folder, path, mut tail) = start(Some("old\nhalf"));
        append(&path, " old\nne");
        assert_eq!(read(&mut tail), [""; 0]);
        append(&path, "w\n");
        assert_eq!(read(&mut tail), ["new"]);
    }

    #[test]
    fn a_file_that_comes_later_is_read_from_its_start() {
        let (_folder, path, mut tail) = start(None);
        assert_eq!(read(&mut tail), [""; 0]);
        append(&path, "first\n");
        assert_eq!(read(&mut tail), ["first"]);
    }

    #[test]
    fn a_rotated_file_is_read_to_its_end_even_while_its_path_is_vacant() {
        let (_folder, path, mut tail) = start(Some(""));
        let rotated = path.with_extension("1");
        append(&path, "a\n");
        fs::rename(&path, &rotated).unwrap();
        let mut lines = read(&mut tail);
        append(&path, "b\n");
        lines.extend(read(&mut tail));
        append(&rotated, "c\n");
        lines.extend(read(&mut tail));
        assert_eq!(lines, ["a", "b", "c"]);
    }

    #[test]
    fn files_that_came_and_went_between_two_looks_are_read_in_order() {
        for backups in [["audit.log.3", "audit.log.2", "audit.log.1"], API_SERVERS_BACKUPS] {
            let (folder, path, mut tail) = start(Some(""));
            append(&folder.path().join("audit.log.4"), "older\n");
            set_age(&folder.path().join("audit.log.4"), 9);
            for (age, backup) in [3, 2, 1].into_iter().zip(backups) {
                append(&path, &format!("{age}\n"));
                set_age(&path, age);
                fs::rename(&path, folder.path().join(backup)).unwrap();
            }
            append(&path, "0\n");
            append(&folder.path().join("audit-2.log"), "another server's\n");
            assert_eq!(read(&mut tail), ["3", "2", "1", "0"]);
            assert!(!tail.take_loss());
        }
    }

    #[test]
    fn a_missed_file_that_is_compressed_is_a_loss() {
        let (folder, path, mut tail) = start(Some(""));
        fs::rename(&path, folder.path().join(API_SERVERS_BACKUPS[0])).unwrap();
        for backup in &API_SERVERS_BACKUPS[1..] {
            append(&folder.path().join(format!("{backup}.gz")), "");
        }
        append(&path, "new\n");
        assert_eq!(read(&mut tail), ["new"]);
        assert!(tail.take_loss() && !tail.take_loss());
    }

    #[test]
    fn a_file_that_was_deleted_or_emptied_during_a_stall_is_a_loss() {
        for is_deleted in [true, false] {
            let (_folder, path, mut tail) = start(Some("old\n"));
            if is_deleted {
                fs::remove_file(&path).unwrap();
            }
            fs::write(&path, "new\n").unwrap();
            tail.last_look -= 2 * STALL;
            assert_eq!(read(&mut tail), ["new"]);
            assert!(tail.take_loss());
        }
    }

    #[test]
    fn a_file_that_was_emptied_is_read_anew_even_if_it_has_outgrown_the_old() {
        let (_folder, path, mut tail) = start(Some("old\n"));
        fs::write(&path, "a longer one\n").unwrap();
        assert_eq!(read(&mut tail), ["a longer one"]);
        fs::write(&path, "\0\0\0b\n").unwrap();
        assert_eq!(read(&mut tail), ["b"]);
    }
}
