# One collector on each node. It needs the image of the Containerfile, and a Secret with a token:
#   kubectl create secret generic phasetrace --from-literal=token="$(openssl rand -hex 24)"
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: phasetrace
  labels:
    app.kubernetes.io/name: phasetrace
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: phasetrace
  template:
    metadata:
      labels:
        app.kubernetes.io/name: phasetrace
      annotations:
        # The default profile hides the memory and files of processes under any other.
        container.apparmor.security.beta.kubernetes.io/phasetrace: unconfined
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      tolerations:
        - operator: Exists
          effect: NoSchedule
      containers:
        - name: phasetrace
          image: phasetrace # Put your registry before it, and a tag after it.
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --all
            - --listen=0.0.0.0:9747
            - --token-file=/etc/phasetrace/token
            - --record-dir=/var/lib/phasetrace
          ports:
            - name: http
              containerPort: 9747
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            initialDelaySeconds: 60
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits: # None on the CPU: a throttled collector loses events.
              memory: 1Gi
          securityContext:
            readOnlyRootFilesystem: true
            seccompProfile:
              type: Unconfined
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH, SYSLOG, SYS_NICE]
          volumeMounts:
            - name: token
              mountPath: /etc/phasetrace
              readOnly: true
            - name: recordings
              mountPath: /var/lib/phasetrace
      volumes:
        - name: token
          secret:
            secretName: phasetrace
            defaultMode: 0400
        - name: recordings
          hostPath:
            path: /var/lib/phasetrace
            type: DirectoryOrCreate
