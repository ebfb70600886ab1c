//! Embeds the runbooks and the profiles, so that the binary holds every one and no list can fall behind.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    embed("docs/runbooks", ".md", "runbooks.rs")?;
    embed("profiles", ".yaml", "profiles.rs")
}

/// Writes a slice with the name, less its extension, and the text of each file in `folder`.
fn embed(folder: &str, extension: &str, output: &str) -> io::Result<()> {
    // The fuzz package runs this script from its own folder.
    let folder = Path::new(file!()).with_file_name(folder);
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_str().and_then(|name| name.strip_suffix(extension)) {
            files.push((name.to_owned(), fs::read_to_string(entry.path())?));
        }
    }
    files.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join(output), format!("&{files:?}"))
}
