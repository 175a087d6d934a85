# A Paper server with the bridge beside it. See docs/reference/setup.md.

name: minecraft

services:
  minecraft:
    image: itzg/minecraft-server
    environment:
      EULA: ${EULA:?Put EULA=TRUE in deploy/.env if you accept the Minecraft EULA}
      TYPE: PAPER
      # The image turns RCON on, with a new password at each start. The bridge reads that from
      # server.properties.
      BROADCAST_RCON_TO_OPS: "false"
    ports:
      - "25565:25565" # Never RCON's 25575.
    volumes:
      - server:/data
    stop_grace_period: 2m
    restart: unless-stopped

  bridge:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      DBWAPI_COMMAND: docker compose exec bridge dbwapi # What the hints tell you to type.
      DBWAPI_RCON_HOST: minecraft
      DBWAPI_WEB_HOST: 0.0.0.0 # Docker cannot forward a port to the container's own 127.0.0.1.
    ports:
      - "127.0.0.1:8766:8766" # The admin page, for this machine only. See docs/guide.md.
    volumes:
      - server:/data
    depends_on:
      minecraft:
        condition: service_healthy
    restart: unless-stopped

volumes:
  server:
