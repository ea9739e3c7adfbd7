# Copy .env.example to .env, fill it in, and run: docker compose up --build --detach
name: mouselab

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

services:
  app:
    <<: *service
    build: .
    env_file:
      - path: .env
        required: false
    environment:
      MOUSELAB_PUBLIC_URL: https://${DOMAIN:?set DOMAIN in .env}
      DATABASE_URL: postgresql://mouselab@db/mouselab
      # Kept out of the address, so that it may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - data:/data
    networks: [front, back]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      db:
        condition: service_healthy

  db:
    <<: *service
    image: postgres:15
    # A full error message quotes the refused row, with its token or Prolific id.
    command: [postgres, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: mouselab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [back]
    shm_size: 256mb
    healthcheck:
      # By TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mouselab]
      interval: 5s
      start_period: 60s

  caddy:
    <<: *service
    image: caddy:2.11
    environment:
      DOMAIN: ${DOMAIN:?set DOMAIN in .env}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [front]
    depends_on: [app]

networks:
  front:
  back:
    internal: true

volumes:
  certificates:
  data:
  postgres:
