# The readers: the API, search and the viewer. Their service account needs
# deploy/iam/read.json. The volume holds only the catalog, which a reader rebuilds;
# 20 GiB is for some 15 million traces.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: contentd-reader
---
apiVersion: v1
kind: Service
metadata:
  name: contentd-reader
spec:
  selector: {app: contentd-reader}
  ports:
    - {name: grpc, port: 4417}
    - {name: https, port: 4418}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: contentd-reader
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: contentd-reader}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: contentd-reader
spec:
  serviceName: contentd-reader
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: contentd-reader}
  template:
    metadata:
      labels: {app: contentd-reader}
    spec:
      serviceAccountName: contentd-reader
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
            - {name: CONTENTD_ROLES, value: read}
            - {name: CONTENTD_GRPC_ADDR, value: ":4417"}
            - {name: CONTENTD_HTTP_ADDR, value: ":4418"}
            - {name: CONTENTD_TLS_CERT, value: /etc/contentd/tls.crt}
            - {name: CONTENTD_TLS_KEY, value: /etc/contentd/tls.key}
            - {name: CONTENTD_SIGNING_KEY_FILE, value: /etc/contentd/signing.key}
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
              - secret: {name: contentd-signing-key}
              - secret: {name: contentd-tls}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
