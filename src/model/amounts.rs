//! Counts, lists and durations in words, alike in a finding's summary and in what is printed around it.

pub fn count(amount: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(amount as u64), if amount == 1 { "" } else { "s" })
}

pub fn number(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", number(value / 1000), value % 1000) }
}

/// The first so many, as in "pods, nodes and 3 more".
pub fn some(names: impl IntoIterator<Item: ToString>, most: usize) -> String {
    let mut names = names.into_iter();
    let named = names.by_ref().take(most).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => named,
        more => format!("{named} and {} more", number(more as u64)),
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{:.0} s", seconds.max(0.0)),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        _ => format!("{:.0} days", seconds / 86_400.0),
    }
}

/// Such as "12 writes a second" or "one write every 8 s".
pub fn rate(per_second: f64, noun: &str) -> String {
    match per_second {
        9.5.. => format!("{per_second:.0} {noun}s a second"),
        0.45.. => format!("{per_second:.1} {noun}s a second"),
        _ => format!("one {noun} every {}", duration(1.0 / per_second)),
    }
}

/// In decimal units, with two significant digits at least.
pub fn bytes(bytes: f64) -> String {
    let (amount, unit) = match bytes {
        1e12.. => (bytes / 1e12, "TB"),
        1e9.. => (bytes / 1e9, "GB"),
        1e6.. => (bytes / 1e6, "MB"),
        _ => (bytes / 1e3, "kB"),
    };
    if amount < 10.0 { format!("{amount:.1} {unit}") } else { format!("{amount:.0} {unit}") }
}
