name: strimzi
controllers: ["strimzi-*"]
pause:
  - resource: kafkas.kafka.strimzi.io
    verb: annotate
    arguments: strimzi.io/pause-reconciliation=true --overwrite
    source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/AbstractOperator.java isReconciliationPausedWithAnnotation
  - resource: kafkaconnects.kafka.strimzi.io
    verb: annotate
    arguments: strimzi.io/pause-reconciliation=true --overwrite
    source: strimzi/strimzi-kafka-operator cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/AbstractOperator.java isReconciliationPausedWithAnnotation
  - resource: kafkatopics.kafka.strimzi.io
    verb: annotate
    arguments: strimzi.io/pause-reconciliation=true --overwrite
    source: strimzi/strimzi-kafka-operator topic-operator/src/main/java/io/strimzi/operator/topic/TopicOperatorUtil.java isPaused
  - resource: kafkausers.kafka.strimzi.io
    verb: annotate
    arguments: strimzi.io/pause-reconciliation=true --overwrite
    source: strimzi/strimzi-kafka-operator user-operator/src/main/java/io/strimzi/operator/user/UserControllerLoop.java isReconciliationPausedWithAnnotation
logs:
  # One failure may be logged in both ways, under one number.
  - failed: [createOrUpdate failed, Failed to reconcile]
    line: 'Reconciliation #(?<id>[0-9]+)\([^)]*\) (?<reconciler>\w+)\((?<key>[^)]+)\):? (?:createOrUpdate failed|Failed to rec)'
    source: strimzi/strimzi-kafka-operator cluster-operator AbstractOperator.java
  - running: [will be checked for creation or modification, "): reconciled"]
    source: strimzi/strimzi-kafka-operator cluster-operator AbstractOperator.java
