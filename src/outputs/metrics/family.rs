//! One metric with its series, ready for prometheus-client to encode.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
};

use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric, MetricEncoder},
    metrics::{MetricType, counter::ConstCounter, gauge::ConstGauge},
};

use super::label;

#[derive(Debug)]
pub struct Family {
    pub name: &'static str,
    pub help: &'static str,
    pub labels: &'static [&'static str],
    pub series: Vec<Series>,
}

#[derive(Debug)]
pub struct Series {
    /// In the order of the family's labels.
    pub labels: Vec<String>,
    pub value: f64,
}

impl Family {
    /// A counter if `name` ends in `_total`, else a gauge.
    pub fn new<const N: usize>(
        name: &'static str,
        help: &'static str,
        labels: &'static [&'static str; N],
        series: impl IntoIterator<Item = ([impl AsRef<str>; N], f64)>,
    ) -> Self {
        let series = series.into_iter().map(|(labels, value)| Series {
            labels: labels.iter().map(|value| label::escape(value.as_ref())).collect(),
            value,
        });
        Self { name, help, labels, series: series.collect() }
    }

    /// Without labels; absent if `value` is `None`.
    pub fn single(name: &'static str, help: &'static str, value: impl Into<Option<f64>>) -> Self {
        Self::new(name, help, &[], value.into().map(|value| ([""; 0], value)))
    }

    pub fn is_counter(&self) -> bool {
        self.name.ends_with("_total")
    }

    fn encode_value(&self, value: f64, encoder: MetricEncoder) -> fmt::Result {
        // Whole numbers read better without a fraction.
        match (self.is_counter(), value.fract() == 0.0) {
            (true, true) => ConstCounter::new(value as u64).encode(encoder),
            (true, false) => ConstCounter::new(value).encode(encoder),
            (false, true) => ConstGauge::new(value as i64).encode(encoder),
            (false, false) => ConstGauge::new(value).encode(encoder),
        }
    }
}

impl Series {
    /// Tells this series from all others, from one scrape to the next.
    pub fn identity(&self, metric: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        (metric, &self.labels).hash(&mut hasher);
        hasher.finish()
    }
}

impl Collector for Family {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let kind = if self.is_counter() { MetricType::Counter } else { MetricType::Gauge };
        let mut metric = encoder.encode_descriptor(self.name.trim_end_matches("_total"), self.help, None, kind)?;
        for series in &self.series {
            let labels: Vec<_> = self.labels.iter().copied().zip(&series.labels).collect();
            self.encode_value(series.value, metric.encode_family(&labels)?)?;
        }
        Ok(())
    }
}
