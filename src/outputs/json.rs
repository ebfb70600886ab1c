//! The report as JSON: what the engine found, with the verdict on coverage as it stands when the report is written.

use serde::Serialize;

use crate::model::{Coverage, CoverageVerdict, LeftOut, Name, Report};

#[derive(Serialize)]
pub struct ReportJson<'a> {
    #[serde(flatten)]
    report: &'a Report,
    kubernetes_version: Option<&'a Name>,
    coverage: CoverageJson<'a>,
}

#[derive(Serialize)]
struct CoverageJson<'a> {
    #[serde(flatten)]
    verdict: CoverageVerdict,
    left_out: &'a LeftOut,
    #[serde(flatten)]
    details: &'a Coverage,
}

impl<'a> From<&'a Report> for ReportJson<'a> {
    fn from(report: &'a Report) -> Self {
        let cluster = &report.run.cluster;
        let verdict = report.coverage_verdict();
        let coverage = CoverageJson { verdict, left_out: &cluster.left_out, details: &report.coverage };
        Self { report, kubernetes_version: cluster.kubernetes_version.as_ref(), coverage }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::examples, *};

    #[test]
    fn the_verdict_and_what_was_left_out_stand_beside_the_details() {
        let json = serde_json::to_value(ReportJson::from(&examples::report())).unwrap();
        let coverage = &json["coverage"];
        assert_eq!([&coverage["state"], &coverage["resources_not_watched"]], [&json!("full"), &json!(1)]);
        assert_eq!(coverage["left_out"], json!({"secrets": true, "excluded_resources": [], "outside_namespace": null}));
        assert_eq!(json["kubernetes_version"], "v1.34.3");
    }
}
