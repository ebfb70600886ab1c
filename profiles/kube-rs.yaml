name: kube-rs
logs:
  # It logs nothing itself: the program puts this error where it likes.
  - failed: [reconciler for object]
    line: 'reconciler for object (?<key>\S+)(?: \([^)]*\))? failed'
    source: kube-rs/kube kube-runtime/src/controller/mod.rs Error
