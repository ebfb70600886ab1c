//! Each of the engine's folders imports only those before it.

use walkdir::WalkDir;

const LAYERS: [&str; 8] = ["util", "object", "writers", "state", "stats", "ingest", "detectors", "findings"];

#[test]
fn no_layer_imports_a_later_one() {
    let imports = regex::Regex::new(r"(?m)^(?:pub )?use [^;]+;|crate::[\w:]+").unwrap();
    let mut files = 0;
    for (index, layer) in LAYERS.iter().enumerate() {
        let forbidden =
            [&LAYERS[index + 1..], &["sources", "outputs", "pipeline", "cli", "kube", "tokio", "hyper"]].concat();
        let forbidden = regex::Regex::new(&format!(r"\b({})::", forbidden.join("|"))).unwrap();
        for entry in WalkDir::new(format!("{}/src/engine/{layer}", env!("CARGO_MANIFEST_DIR"))) {
            let path = entry.unwrap().into_path();
            if path.is_file() && !path.ends_with("tests.rs") {
                files += 1;
                let source = std::fs::read_to_string(&path).unwrap();
                for import in imports.find_iter(&source) {
                    assert!(!forbidden.is_match(import.as_str()), "{}: {}", path.display(), import.as_str());
                }
            }
        }
    }
    assert!(files > LAYERS.len());
}
