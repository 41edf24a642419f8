name: skillyard

x-build: &build
  context: .
  dockerfile: infra/Dockerfile
  network: ${SKILLYARD_BUILD_NETWORK:-default}

x-settings: &settings
  SKILLYARD_DATABASE_URL_FILE: /secrets/services/database-url
  SKILLYARD_REDIS_URL_FILE: /secrets/services/redis-url
  SKILLYARD_MASTER_KEY_FILE: /secrets/services/master
  SKILLYARD_PUBLIC_URL: ${SKILLYARD_PUBLIC_URL:-http://127.0.0.1:${SKILLYARD_PORT:-9090}}
  SKILLYARD_EGRESS_ALLOW: ${SKILLYARD_EGRESS_ALLOW:-}
  SKILLYARD_BUILD_NETWORK: ${SKILLYARD_BUILD_NETWORK:-default}
  SKILLYARD_SANDBOX: docker
  SKILLYARD_SANDBOX_IMAGE: ${SKILLYARD_SANDBOX_IMAGE:-skillyard-sandbox:compose}
  SKILLYARD_METRICS_HOST: 0.0.0.0
  SKILLYARD_METRICS_PORT: 9464

x-service: &service
  image: skillyard:compose
  pull_policy: never
  init: true
  restart: unless-stopped
  # Longer than SKILLYARD_DRAIN_MS.
  stop_grace_period: 50s
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  # Any other setting goes in this file.
  env_file: [{ path: skillyard.env, required: false }]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck: &health
    test: [CMD, node, infra/compose/probe.js, 'http://127.0.0.1:9464/readyz']
    interval: 5s
    timeout: 5s
    start_period: 180s

x-worker: &worker
  <<: *service
  command: [skillyard-service, worker]
  volumes: ['service-secrets:/secrets/services:ro']

# Whoever holds the engine's socket controls the machine, so only the sandbox lane gets it.
x-engine-worker: &engine-worker
  <<: *worker
  user: root
  volumes:
    - service-secrets:/secrets/services:ro
    - ${SKILLYARD_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  gateway:
    <<: *service
    ports: ['${SKILLYARD_HOST:-127.0.0.1}:${SKILLYARD_PORT:-9090}:9090']
    environment:
      <<: *settings
      SKILLYARD_HOST: 0.0.0.0
      SKILLYARD_PORT: 9090
      SKILLYARD_OPERATOR_KEY: ${SKILLYARD_OPERATOR_KEY:-}
      SKILLYARD_OPERATOR_KEY_FILE: /secrets/gateway/operator
      SKILLYARD_FIRST_ADMIN_KEY_FILE: /secrets/gateway/admin
      SKILLYARD_SHARED_SKILL_FOLDERS: /skills
    volumes:
      - service-secrets:/secrets/services:ro
      - gateway-secrets:/secrets/gateway:ro
      - ./skills:/skills:ro
    healthcheck:
      <<: *health
      test: [CMD, node, infra/compose/probe.js, 'http://127.0.0.1:9090/readyz']

  worker:
    <<: *worker
    environment:
      <<: *settings
      SKILLYARD_WORKER_LANES: in-process
      SKILLYARD_WORKER_TIERS: SAFE,MONITORED,CONTROLLED,RESTRICTED

  worker-sandbox:
    <<: *engine-worker
    environment:
      <<: *settings
      SKILLYARD_WORKER_LANES: sandbox
      SKILLYARD_WORKER_TIERS: SAFE,MONITORED,CONTROLLED,RESTRICTED

  worker-privileged:
    <<: *engine-worker
    environment:
      <<: *settings
      SKILLYARD_WORKER_TIERS: PRIVILEGED

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: skillyard
      POSTGRES_PASSWORD_FILE: /secrets/stores/postgres-password
    volumes: ['postgres:/var/lib/postgresql', 'store-secrets:/secrets/stores:ro']
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, skillyard]
      interval: 2s
      start_period: 60s

  # It saves nothing, since Postgres holds the truth.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, /secrets/stores/redis.conf]
    volumes: ['store-secrets:/secrets/stores:ro']
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD-SHELL, 'REDISCLI_AUTH=$$(cat /secrets/stores/redis-password) redis-cli ping | grep -q PONG']
      interval: 2s
      start_period: 30s

  # The last two run once and exit.
  secrets:
    image: skillyard:compose
    build: *build
    user: root
    network_mode: none
    command: [node, infra/compose/make-secrets.js]
    volumes:
      - store-secrets:/secrets/stores
      - service-secrets:/secrets/services
      - gateway-secrets:/secrets/gateway
    depends_on:
      sandbox-image: { condition: service_completed_successfully }

  sandbox-image:
    image: skillyard-sandbox:compose
    build:
      context: infra/sandbox
      network: ${SKILLYARD_BUILD_NETWORK:-default}
    network_mode: none
    command: ['true']

volumes:
  postgres:
  store-secrets:
  service-secrets:
  gateway-secrets:
