# The sweeper, which alone deletes. Its service account needs deploy/iam/sweep.json.
# It takes no calls from outside its pod. The volume holds only the catalog.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: contentd-sweeper
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: contentd-sweeper
spec:
  serviceName: contentd-sweeper
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: contentd-sweeper}
  template:
    metadata:
      labels: {app: contentd-sweeper}
    spec:
      serviceAccountName: contentd-sweeper
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: contentd
          image: contentd
          envFrom:
            - configMapRef: {name: contentd}
          env:
            - {name: CONTENTD_ROLES, value: sweep}
            - {name: GOMEMLIMIT, value: 700MiB}
          ports:
            - {name: metrics, containerPort: 4419}
          startupProbe:
            httpGet: {path: /healthz, port: 4419}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: 4419}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: 4419}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /etc/contentd, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # For SQLite's temporary files.
        - name: tmp
          emptyDir: {}
        - name: keys
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: contentd-pseudonym-key}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
