name: cert-manager
controllers: [cert-manager]
# Each loop adds its name to the User-Agent (RestConfigWithUserAgent in pkg/util/useragent.go). The loops are listed
# because the cainjector, the webhook, istio-csr and trust-manager are other programs.
managers:
  - manager: cert-manager-certificates-*
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/certificates/issuing/issuing_controller.go ControllerName
  - manager: cert-manager-certificaterequests-*
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/certificaterequests/ca/ca.go CRControllerName
  - manager: cert-manager-certificatesigningrequests-*
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/certificatesigningrequests/ca/ca.go CSRControllerName
  - manager: cert-manager-issuers
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/issuers/controller.go ControllerName
  - manager: cert-manager-clusterissuers
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/clusterissuers/controller.go ControllerName
  - manager: cert-manager-orders
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/acmeorders/controller.go ControllerName
  - manager: cert-manager-challenges
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/acmechallenges/controller.go ControllerName
  - manager: cert-manager-ingress-shim
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/certificate-shim/ingresses/controller.go ControllerName
  - manager: cert-manager-gateway-shim
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/certificate-shim/gateways/controller.go ControllerName
  - manager: cert-manager-listenerset
    controller: cert-manager
    source: cert-manager/cert-manager pkg/controller/certificate-shim/listenerset/controller.go ControllerName
  - manager: cert-manager-leader-election
    controller: cert-manager
    source: cert-manager/cert-manager cmd/controller/app/controller.go Run
conditions:
  - resource: certificates.cert-manager.io
    type: Issuing
    source: cert-manager/cert-manager pkg/apis/certmanager/v1/types_certificate.go CertificateConditionIssuing
logs:
  # Its requeue "due to optimistic locking" is a conflict, and no error by its own metrics.
  - failed: [re-queuing item]
    message: '(?:cert-manager[./](?:controller[./])?(?<reconciler>[\w-]+):? )?"?re-queuing item +due to error'
    source: cert-manager/cert-manager pkg/controller/controller.go worker
  - running: [due to optimistic locking on resource, '"cert-manager.controller']
    source: cert-manager/cert-manager pkg/controller/controller.go worker
