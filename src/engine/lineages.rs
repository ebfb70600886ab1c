//! Objects that come one after another: under one name, or as a family with one creator, owner and stem or content.

use std::sync::Arc;

use super::{
    fingerprint::Code,
    identity::Writer,
    rhythm::Pace,
    table::{Ring, Table},
};
use crate::model::{Name, ObjectRef, Time};

const MAX_LINEAGES: usize = 20_000;
const MEMORY_SECONDS: f64 = 3600.0;

/// A replacement may be seen this long before the deletion that it answers.
const OVERLAP_SECONDS: f64 = 1.0;

const BATCH_SECONDS: f64 = 4.0;
const RECENT_FAMILIES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Line {
    Name(ObjectRef),
    Family(Code),
}

/// One object that was deleted before it had finished.
#[derive(Clone)]
pub struct Generation {
    pub name: Name,
    pub born: Time,
    pub died: Time,
    /// Later than `died` if the deletion was graceful.
    pub gone: Time,
    pub replaced: Option<Time>,
    pub content: Option<Code>,
    pub failed: bool,
    /// Its owner never existed, so the garbage collector took it.
    pub orphaned: bool,
}

/// The latest member of a lineage or a pile.
#[derive(Clone)]
pub struct Member {
    pub object: ObjectRef,
    /// `generateName`, else its first member's name.
    pub stem: Name,
    pub creator: Arc<Writer>,
    pub ancestors: Vec<ObjectRef>,
}

pub struct Lineage {
    /// Each was born after the one before had died.
    pub generations: Ring<Generation, 16>,
    pub pace: Pace,
    pub latest: Option<Member>,
    pub deleters: Ring<Arc<Writer>, 4>,
}

/// How an object counts toward its family's pile.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Standing {
    /// It is getting nowhere.
    Unsettled,
    /// It was granted, and is still there.
    Idle,
    #[default]
    Done,
}

/// The births of a family, and how many of them are still there without having got anywhere.
pub struct Pile {
    pub births: Ring<(Time, Name), 8>,
    pub first: Time,
    pub born: u32,
    /// Births, with those of one batch counted once.
    pub moments: u32,
    pub alike: u32,
    pub unsettled: u32,
    pub idle: u32,
    pub latest: Member,
    content: Option<Code>,
    last_moment: Time,
}

pub struct Lineages {
    pub lines: Table<Line, Lineage>,
    pub piles: Table<Code, Pile>,
    recent_families: Vec<Code>,
    hot_rate: f64,
}

impl Lineages {
    pub fn new(hot_rate: f64) -> Self {
        Self {
            lines: Table::new(MAX_LINEAGES, MEMORY_SECONDS),
            piles: Table::new(MAX_LINEAGES, 600.0),
            recent_families: vec![Code::BLANK; RECENT_FAMILIES],
            hot_rate,
        }
    }

    pub fn died(&mut self, line: &Line, generation: Generation) {
        let make =
            || Lineage { generations: Ring::default(), pace: Pace::default(), latest: None, deleters: Ring::default() };
        let Some(lineage) = self.lines.touch(line, generation.died, make) else { return };
        let follows = |last: &Generation| {
            generation.born > last.born && generation.born >= last.died.plus_seconds(-OVERLAP_SECONDS)
        };
        if lineage.generations.last().is_none_or(follows) {
            lineage.pace.note(generation.died, self.hot_rate);
            lineage.generations.push(generation);
        }
    }

    pub fn gone(&mut self, object: &ObjectRef, time: Time) {
        let lineage = self.lines.get_mut(&Line::Name(object.clone()));
        if let Some(last) =
            lineage.and_then(|lineage| lineage.generations.last_mut()).filter(|last| last.replaced.is_none())
        {
            last.gone = time;
        }
    }

    /// Whether the newcomer continues a lineage.
    pub fn born(&mut self, line: &Line, time: Time, member: impl FnOnce() -> Member) -> bool {
        let Some(lineage) = self.lines.get_mut(line) else { return false };
        if let Some(last) = lineage.generations.last_mut() {
            last.replaced.get_or_insert(time);
        }
        let stem = lineage.latest.take().map(|latest| latest.stem);
        let member = member();
        lineage.latest = Some(Member { stem: stem.unwrap_or(member.stem), ..member });
        true
    }

    pub fn deleted_by(&mut self, line: &Line, writer: &Arc<Writer>) {
        if let Some(lineage) = self.lines.get_mut(line) {
            lineage.deleters.push(writer.clone());
        }
    }

    pub fn add_to_pile(&mut self, family: Code, time: Time, content: Option<Code>, member: Member) {
        let make = || Pile {
            births: Ring::default(),
            first: time,
            born: 0,
            moments: 0,
            alike: 0,
            unsettled: 0,
            idle: 0,
            latest: member.clone(),
            content,
            last_moment: time,
        };
        let Some(pile) = self.piles.touch(&family, time, make) else { return };
        if pile.moments == 0 || time.seconds_since(pile.last_moment) >= BATCH_SECONDS {
            (pile.moments, pile.last_moment) = (pile.moments.saturating_add(1), time);
        }
        pile.births.push((time, member.object.name.clone()));
        pile.born = pile.born.saturating_add(1);
        pile.alike = pile.alike.saturating_add(u32::from(content == pile.content));
        pile.content = content;
        pile.latest = Member { stem: pile.latest.stem.clone(), ..member };
    }

    pub fn restand(&mut self, family: Code, from: Standing, to: Standing) {
        let Some(pile) = self.piles.get_mut(&family).filter(|_| from != to) else { return };
        for (count, standing) in [(&mut pile.unsettled, Standing::Unsettled), (&mut pile.idle, Standing::Idle)] {
            *count = count.saturating_add_signed(i32::from(to == standing) - i32::from(from == standing));
        }
    }

    /// Most content is created once, and is not worth a pile.
    pub fn was_just_seen(&mut self, family: Code) -> bool {
        let slot = &mut self.recent_families[(family.0 >> 8) as usize % RECENT_FAMILIES];
        std::mem::replace(slot, family) == family || self.piles.get(&family).is_some()
    }

    pub fn expire(&mut self, now: Time) {
        self.lines.expire(now);
        self.piles.expire(now);
    }
}
