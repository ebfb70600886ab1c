//! The table of controllers, which becomes a list where the terminal is too narrow for it.

use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, PLAIN, Screen, screen::fit};
use crate::{
    model::{ControllerRow, Source, amounts},
    outputs::{
        printable,
        words::{self, NOT_MEASURED},
    },
};

/// The least that the table leaves for a controller's name.
const MIN_NAME_WIDTH: usize = 16;

const GAP: usize = 2;

struct Column {
    heading: &'static str,
    cells: Vec<String>,
}

impl Column {
    fn new(heading: &'static str, rows: &[ControllerRow], cell: impl Fn(&ControllerRow) -> String) -> Self {
        Self { heading, cells: rows.iter().map(cell).collect() }
    }

    fn width(&self) -> usize {
        self.cells.iter().map(|cell| cell.width()).fold(self.heading.len(), usize::max)
    }
}

pub fn controllers(screen: &mut Screen, rows: &[ControllerRow]) {
    if rows.is_empty() {
        return;
    }
    let names = Column::new("CONTROLLER", rows, |row| printable(&row.controller));
    let figures = figures(rows);
    let room = screen.width.saturating_sub(figures.iter().map(|column| GAP + column.width()).sum());
    if room >= MIN_NAME_WIDTH.min(names.width()) {
        as_table(screen, &names, names.width().min(room), &figures);
    } else {
        as_list(screen, &names, &figures);
    }
    screen.blank();
}

/// Few audit logs have reads, so their column is left out until one is seen.
fn figures(rows: &[ControllerRow]) -> Vec<Column> {
    let mut columns = vec![
        Column::new("BUMPS", rows, |row| measure(row.bumps, None)),
        Column::new("STORED", rows, |row| row.stored_bytes.map_or(NOT_MEASURED.into(), |n| amounts::bytes(n as f64))),
        Column::new("CONFLICTS", rows, |row| measure(row.conflicts, row.conflicts_source)),
        Column::new("ERRORS", rows, |row| measure(row.reconcile_errors, row.reconcile_errors_source)),
    ];
    if rows.iter().any(|row| row.reads.is_some()) {
        columns.push(Column::new("READS", rows, |row| measure(row.reads, None)));
    }
    columns
}

fn measure(count: Option<u64>, source: Option<Source>) -> String {
    match (count.map(words::number), source) {
        (None, _) => NOT_MEASURED.into(),
        (Some(count), None) => count,
        (Some(count), Some(source)) => format!("{count} ({source})"),
    }
}

fn as_table(screen: &mut Screen, names: &Column, name_width: usize, figures: &[Column]) {
    let widths: Vec<_> = figures.iter().map(|column| GAP + column.width()).collect();
    let mut heading = fit(names.heading, name_width);
    for (column, width) in figures.iter().zip(&widths) {
        heading += &format!("{:>width$}", column.heading);
    }
    screen.line(&[(BOLD, &heading)]);
    for (index, name) in names.cells.iter().enumerate() {
        let mut cells = vec![(PLAIN, fit(name, name_width))];
        for (column, width) in figures.iter().zip(&widths) {
            let cell = &column.cells[index];
            cells.push((if cell == NOT_MEASURED { DIM } else { PLAIN }, format!("{cell:>width$}")));
        }
        screen.line(&cells.iter().map(|(style, text)| (*style, text.as_str())).collect::<Vec<_>>());
    }
}

fn as_list(screen: &mut Screen, names: &Column, figures: &[Column]) {
    for (index, name) in names.cells.iter().enumerate() {
        let figures = figures.iter().map(|column| format!("{} {}", column.heading.to_lowercase(), column.cells[index]));
        screen.paragraph((PLAIN, ""), (BOLD, name));
        screen.paragraph((PLAIN, "  "), (PLAIN, &words::list(figures)));
    }
}
