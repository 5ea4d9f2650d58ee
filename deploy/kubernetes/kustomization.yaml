# Set the image and the two settings below, and make the three Secrets that
# docs/deploying.md lists. Keep sidecar.yaml, gateway.yaml or both.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - sidecar.yaml
  - gateway.yaml
  - reader.yaml
  - sweeper.yaml

images:
  - name: contentd
    newName: registry.example.com/contentd
    newTag: 0.1.0

configMapGenerator:
  - name: contentd
    literals:
      - CONTENTD_STORE=s3://my-bucket/contentd?region=eu-west-1
      - CONTENTD_FORWARD=grpc://otel-router:4317
      - CONTENTD_PSEUDONYM_KEY_FILE=/etc/contentd/pseudonym.key
      - CONTENTD_METRICS_ADDR=:4419
      - CONTENTD_LOG_FORMAT=json
