# The context is a folder that holds the program.
ARG DEBIAN_IMAGE=docker.io/library/debian:bookworm-slim
FROM ${DEBIAN_IMAGE}
COPY prometheus /usr/local/bin/prometheus
ENTRYPOINT ["prometheus"]
