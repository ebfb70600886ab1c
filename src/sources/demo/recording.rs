//! One built-in recording, decoded as any other input is.

use std::{collections::BTreeMap, io::Read};

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use flate2::read::GzDecoder;
use serde::Deserialize;

use crate::{
    model::{Action, LogOrigin, Name, ObjectEvent, Observation, Resource, Time},
    sources::decode::{
        audit,
        log::{self, Calendar, Echoes, Markers},
        watch::{self, Content},
    },
};

pub struct Recording {
    pub start: Time,
    /// By their times.
    pub observations: Vec<(Time, Observation)>,
    pub kinds: BTreeMap<Resource, Name>,
    pub log: Option<LogOrigin>,
}

#[derive(Deserialize)]
struct Head {
    kind: Name,
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    uid: String,
    resource_version: String,
}

impl Recording {
    pub fn read(gzipped: &[u8], log: Option<&str>) -> Result<Self> {
        let mut text = String::new();
        GzDecoder::new(gzipped).read_to_string(&mut text)?;
        let (json, log_lines): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with('{'));
        let mut observations = Vec::new();
        for line in json {
            observations.extend(decode(line)?);
        }
        let start = observations.first().and_then(Observation::time).context("it is empty")?;
        let log = log.map(|name| LogOrigin::File(name.into()));
        observations.extend(log.iter().flat_map(|origin| decode_log(&log_lines, origin, start)));
        let kinds = kinds(&observations)?;
        let mut observations: Vec<_> = observations.into_iter().filter_map(|each| Some((each.time()?, each))).collect();
        observations.sort_by_key(|(time, _)| *time);
        Ok(Self { start, observations, kinds, log })
    }

    /// For each object that changes from the observation at `index` on: its version before that, and its last.
    pub fn versions_across(&self, index: usize) -> Result<BTreeMap<u64, u64>> {
        let (mut before, mut last) = (BTreeMap::new(), BTreeMap::new());
        for (at, (_, observation)) in self.observations.iter().enumerate() {
            if let Observation::Object(event) = observation {
                let Metadata { uid, resource_version } = serde_json::from_slice::<Head>(&event.object.0)?.metadata;
                if at < index { &mut before } else { &mut last }.insert(uid, resource_version.parse::<u64>()?);
            }
        }
        Ok(before.into_iter().filter_map(|(uid, version)| Some((version, *last.get(&uid)?))).collect())
    }
}

fn decode(line: &str) -> Result<Option<Observation>> {
    if line.contains("\"auditID\"") {
        let entry = audit::decode(line).context("an audit entry is malformed")?;
        return Ok(entry.request.map(|request| Observation::Request(Box::new(request))));
    }
    let line =
        watch::decode(&Bytes::copy_from_slice(line.as_bytes()), None).map_err(|why| anyhow!("a line is {why}"))?;
    let (Some(time), Content::Object { resource, action, object }) = (line.time, line.content) else { return Ok(None) };
    let action = action.unwrap_or(Action::Modified);
    Ok(Some(Observation::Object(ObjectEvent { time, resource, action, object, line: None })))
}

fn decode_log(lines: &[&str], origin: &LogOrigin, near: Time) -> Vec<Observation> {
    let (mut decoder, mut echoes) =
        (log::Decoder::new(origin.clone(), Calendar::Near(near), Markers::built_in()), Echoes::default());
    let mut mentions: Vec<_> = lines.iter().filter_map(|line| decoder.push(None, line.to_string())).collect();
    mentions.extend(decoder.flush());
    mentions.into_iter().filter_map(|mention| Some(Observation::Log(Box::new(echoes.news(mention)?)))).collect()
}

fn kinds(observations: &[Observation]) -> Result<BTreeMap<Resource, Name>> {
    let mut kinds = BTreeMap::new();
    for observation in observations {
        if let Observation::Object(event) = observation
            && !kinds.contains_key(&event.resource)
        {
            kinds.insert(event.resource.clone(), serde_json::from_slice::<Head>(&event.object.0)?.kind);
        }
    }
    Ok(kinds)
}
