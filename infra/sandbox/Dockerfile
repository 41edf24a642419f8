# Programs and libraries only. The worker hands over the guest program when a sandbox starts.
FROM node:24-trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates curl git procps python-is-python3 python3 python3-bs4 python3-httpx \
      python3-matplotlib python3-numpy python3-pandas python3-pip python3-psutil python3-pydantic \
      python3-pytest python3-requests python3-structlog python3-yaml \
 && rm -rf /var/lib/apt/lists/*
# A new workspace volume takes its owner from this folder.
RUN install -d -o 1000 -g 1000 /data
