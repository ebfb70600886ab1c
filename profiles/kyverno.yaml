name: kyverno
controllers: ["kyverno*", reports-controller, background-controller]
warnings:
  # Somebody else's object breaks a policy. PolicyError is Kyverno's own failure.
  - reason: PolicyViolation
    source: kyverno/kyverno pkg/event/reason.go PolicyViolation
