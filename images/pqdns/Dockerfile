# pqdns, and the few tools with which a testbed's pods wire themselves. The context is the repository's root.
ARG DEBIAN_IMAGE=docker.io/library/debian:bookworm-slim
ARG RUST_IMAGE=docker.io/library/rust:1.95-slim-bookworm
# `compiled`, or `prebuilt` to take the program from build/bin.
ARG BINARIES=compiled

FROM ${RUST_IMAGE} AS compiled
RUN apt-get update \
 && apt-get install -y --no-install-recommends cmake g++ libclang-dev libssl-dev make pkg-config rsync \
 && rm -rf /var/lib/apt/lists/*
COPY scripts/cargo.sh scripts/env.sh scripts/liboqs.sh /source/scripts/
COPY services/pqdns /source/services/pqdns
# Cargo judges by file times. Copying by checksum makes exactly the changed files newer than the last build.
RUN --mount=type=cache,id=pqlab-rust,target=/cache,sharing=locked \
    work="/cache/$(uname -m)" && mkdir -p "$work" /out \
 && rsync --recursive --perms --checksum --delete /source "$work" \
 && CARGO_HOME="$work/home" PQLAB_BUILD_CACHE="$work/build" \
    "$work/source/scripts/cargo.sh" build --locked --release -p pqdns \
 && install -s "$work/build/cargo/release/pqdns" /out/pqdns

FROM ${DEBIAN_IMAGE} AS prebuilt
COPY build/bin/pqdns /out/pqdns

FROM ${BINARIES} AS binaries

FROM ${DEBIAN_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ethtool iproute2 libssl3 socat \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --no-log-init --create-home pqlab
COPY --from=binaries /out/pqdns /usr/local/bin/pqdns
USER 65532:65532
ENTRYPOINT ["pqdns"]
