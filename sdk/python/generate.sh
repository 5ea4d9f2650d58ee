#!/usr/bin/env bash
# Rebuilds src/contentd/v1 from api/proto. It uses an old protoc on purpose:
# stubs from newer ones refuse to load under an older protobuf than their own.
# That release has wheels for Python up to 3.11; set PYTHON to choose one.
set -euo pipefail
cd "$(dirname "$0")"
venv=../../.tools/protoc
"${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check grpcio-tools==1.49.1 'setuptools<80'
"$venv/bin/python" -W ignore -m grpc_tools.protoc -I ../../api/proto --python_out=src --pyi_out=src \
  contentd/v1/span.proto contentd/v1/upload.proto
