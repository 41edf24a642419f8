# Chromium, and Python for the guest. The worker hands over Playwright when a sandbox starts.
FROM node:24-trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends chromium-headless-shell fonts-liberation fonts-noto-color-emoji python3 \
 && rm -rf /var/lib/apt/lists/*
