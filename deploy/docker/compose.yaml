# The same files and ports as under systemd: /etc/pitwatch and /etc/mosquitto, on the host.
name: pitwatch

x-service: &service
  # The host's network, so that what listens on loopback stays on loopback.
  network_mode: host
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-pitwatch: &pitwatch
  <<: *service
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  init: true
  tmpfs: [/tmp]
  volumes:
    - /etc/pitwatch:/etc/pitwatch:ro
    - store:/var/lib/pitwatch

services:
  broker:
    <<: *service
    image: eclipse-mosquitto:2.0.20
    user: "1883:1883"
    entrypoint: [mosquitto, -c, /etc/mosquitto/mosquitto.conf]
    volumes:
      - /etc/mosquitto:/etc/mosquitto:ro
      - /var/lib/mosquitto:/var/lib/mosquitto

  agent:
    <<: *pitwatch
    command: [run, /etc/pitwatch/site.toml]
    oom_score_adj: -500
    healthcheck:
      test: [CMD, pitwatch, status, /etc/pitwatch/site.toml]
      interval: 60s
      timeout: 30s

  console:
    <<: *pitwatch
    command: [console, /etc/pitwatch/site.toml, --username, console]
    env_file: /etc/pitwatch/console.env
    cpu_shares: 256  # its niceness does not count against another container

  metrics:
    <<: *pitwatch
    command: [metrics, /etc/pitwatch/site.toml, --username, metrics]
    env_file: /etc/pitwatch/metrics.env

volumes:
  store:
