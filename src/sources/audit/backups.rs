//! Finds the files that a log was rotated to while nobody looked.

use std::{
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

const COMPRESSED_ENDINGS: [&str; 4] = [".gz", ".xz", ".bz2", ".zst"];

pub struct Backup {
    pub path: PathBuf,
    pub metadata: Metadata,
    pub is_compressed: bool,
}

/// The backups of `log` that were last written at `since` or later, the oldest first.
pub fn written_since(log: &Path, since: SystemTime) -> io::Result<Vec<Backup>> {
    let log = fs::canonicalize(log)?;
    let mut backups = Vec::new();
    for entry in fs::read_dir(log.parent().unwrap_or(&log))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_backup_of(&log, &name)
            && let Ok(metadata) = entry.metadata()
            && metadata.modified()? >= since
        {
            let is_compressed = COMPRESSED_ENDINGS.iter().any(|ending| name.ends_with(ending));
            backups.push(Backup { path: entry.path(), metadata, is_compressed });
        }
    }
    backups.sort_by_key(|backup| backup.metadata.modified().ok());
    Ok(backups)
}

/// The API server renames `audit.log` to `audit-2026-03-01T10-00-00.000.log`, and logrotate to `audit.log.1` or
/// `audit.log-20260301`. `audit-2.log` is another server's.
fn is_backup_of(log: &Path, name: &str) -> bool {
    let whole = log.file_name().unwrap_or_default().to_string_lossy();
    let stem = log.file_stem().unwrap_or_default().to_string_lossy();
    let number = name.strip_prefix(&*whole).and_then(|rest| rest.strip_prefix(['.', '-']));
    let time = name.strip_prefix(&*stem).and_then(|rest| rest.strip_prefix('-'));
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
        || time.and_then(|time| time.split_once('T')).is_some_and(|(date, _)| date.parse::<jiff::civil::Date>().is_ok())
}
