name: gatekeeper
controllers: ["gatekeeper*"]
reports:
  - resource: "*.constraints.gatekeeper.sh"
    field: .status.violations
    source: open-policy-agent/gatekeeper pkg/audit/manager.go updateConstraintStatus
  - resource: "*.constraints.gatekeeper.sh"
    field: .status.totalViolations
    source: open-policy-agent/gatekeeper pkg/audit/manager.go updateConstraintStatus
# Somebody else's object breaks a constraint.
warnings:
  - reason: AuditViolation
    source: open-policy-agent/gatekeeper pkg/audit/manager.go emitEvent
  - reason: FailedAdmission
    source: open-policy-agent/gatekeeper pkg/webhook/policy.go processValidationResults
  - reason: WarningAdmission
    source: open-policy-agent/gatekeeper pkg/webhook/policy.go processValidationResults
  - reason: DryrunViolation
    source: open-policy-agent/gatekeeper pkg/webhook/policy.go processValidationResults
