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
