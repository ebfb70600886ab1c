name: cloudnative-pg
# Its binary is called manager, so it is known by its account or by its group.
controllers: ["cnpg*", "*cloudnative-pg", "manager@*cnpg.io"]
pause:
  # This also stops failover for that cluster.
  - resource: clusters.postgresql.cnpg.io
    verb: annotate
    arguments: cnpg.io/reconciliationLoop=disabled --overwrite
    source: cloudnative-pg/cloudnative-pg pkg/utils/labels_annotations.go IsReconciliationDisabled
