# pqdns, and the few tools with which a testbed's pods wire themselves. The context is the repository's root.
ARG DEBIAN_IMAGE=docker.io/library/debian:bookworm-slim
# Made by compile.Dockerfile, or by ../prebuilt.Dockerfile.
ARG PROGRAM_IMAGE=localhost/pqlab-program:pqdns

FROM ${PROGRAM_IMAGE} AS program

FROM ${DEBIAN_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ethtool iproute2 libssl3 socat \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --no-log-init --create-home pqlab
COPY --from=program /out/pqdns /usr/local/bin/pqdns
USER 65532:65532
ENTRYPOINT ["pqdns"]
