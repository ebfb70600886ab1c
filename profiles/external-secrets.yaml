name: external-secrets
# The last two are the components that its Events about stores name.
controllers: [external-secrets, secret-store, cluster-secret-store]
managers:
  - manager: externalsecrets.external-secrets.io/*
    controller: external-secrets
    perObject: true
    source: external-secrets/external-secrets pkg/controllers/externalsecret/util.go fqdnFor
# Advice about a provider, on a store that works.
warnings:
  - reason: StoreUnmaintained
    source: external-secrets/external-secrets pkg/controllers/secretstore/common.go reconcile
  - reason: StoreDeprecated
    source: external-secrets/external-secrets pkg/controllers/secretstore/common.go reconcile
