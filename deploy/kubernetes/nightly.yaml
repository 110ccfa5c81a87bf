# Each night, an Indexed Job of eight shards. A shard fails if it finds something new.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: mirfuzz-nightly
spec:
  schedule: "17 1 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # The same number stands in --shard.
      completions: 8
      parallelism: 8
      backoffLimitPerIndex: 1
      activeDeadlineSeconds: 72000
      podFailurePolicy:
        rules:
          # A pod that is evicted starts again.
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
          - action: FailIndex
            onExitCodes:
              operator: In
              values: [1]
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 1000
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: fuzz
              image: mirfuzz
              args:
                - nightly
                - --time=6h
                - --jobs=4
                - --shard=$(SHARD)/8
                - --server=http://mirfuzz:8642
                - --state=/state
              env:
                - name: SHARD
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
                - name: MIRFUZZ_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: mirfuzz
                      key: token
              resources:
                requests:
                  cpu: "4"
                  memory: 8Gi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: state
                  mountPath: /state
          volumes:
            # To keep the corpus from night to night, make this a ReadWriteMany claim.
            - name: state
              emptyDir: {}
