# From the root of the clone: docker build -f deploy/Dockerfile -t aidbwapi-bridge .

FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY bridge /source/bridge
RUN pip install --no-cache-dir /source

# The account that itzg/minecraft-server gives the server's files to.
USER 1000:1000
WORKDIR /data
CMD ["dbwapi", "run"]
