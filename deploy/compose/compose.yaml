# A control plane, and two workers behind a balancer at http://127.0.0.1:8080.
# docs/deploy.md shows how to push to it.
name: beaver

x-beaver: &beaver
  image: mcp-beaver:${BEAVER_VERSION:-dev}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  control:
    <<: *beaver
    build:
      context: ../..
      args:
        VERSION: ${BEAVER_VERSION:-dev}
    command: [control, --data, /var/lib/beaver, --grpc, ":4748", --http, ":4747", --tls-name, control]
    environment:
      BEAVER_CA_FILE: /var/lib/beaver/ca.pem
    volumes:
      - data:/var/lib/beaver
    ports:
      - 127.0.0.1:4747:4747
      - 127.0.0.1:4748:4748
    healthcheck:
      test: [CMD, beaverctl, ls]
      interval: 30s
      start_period: 1m
      start_interval: 1s

  worker:
    <<: *beaver
    pull_policy: never
    command: [worker, --control, "control:4748", --token-file, /keys/worker.token, --ca-file, /keys/ca.pem, --http, ":8080", --public-url, "http://127.0.0.1:8080"]
    depends_on:
      control: {condition: service_healthy}
    deploy:
      replicas: 2
    # Two files only: a worker must not read the admin token or the vault's key.
    volumes:
      - {type: volume, source: data, target: /keys/worker.token, read_only: true, volume: {subpath: worker.token, nocopy: true}}
      - {type: volume, source: data, target: /keys/ca.pem, read_only: true, volume: {subpath: ca.pem, nocopy: true}}
    # Longer than a call may take.
    stop_grace_period: 70s

  balancer:
    image: nginx:1.28-alpine
    restart: unless-stopped
    depends_on: [worker]
    volumes:
      - ./balancer.conf:/etc/nginx/conf.d/default.conf:ro
    ports:
      - 127.0.0.1:8080:8080

volumes:
  data:
