name: olm
controllers: [olm, catalog, operator-lifecycle-manager, olm-operator-serviceaccount]
reports:
  - resource: catalogsources.operators.coreos.com
    field: .status.connectionState.lastObservedState
    source: operator-framework/operator-lifecycle-manager pkg/controller/operators/catalog/operator.go LastObservedState
# The server's warnings about what it installed, and a notice about a setting.
warnings:
  - reason: AppliedWithWarnings
    source: operator-framework/operator-lifecycle-manager pkg/controller/operators/catalog/operator.go ExecutePlan
  - reason: DisabledCopiedCSVs
    source: operator-framework/operator-lifecycle-manager pkg/controller/operators/olm/operator.go createCSVCopyingDisabledEvent
