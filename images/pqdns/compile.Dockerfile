# Compiles /out/pqdns. The context is the repository's root.
#
# No Dockerfile here uses `RUN --mount`, which a Docker without buildx refuses. Layers keep what seldom changes.
ARG RUST_IMAGE=docker.io/library/rust:1.95-slim-bookworm

# The workspace with empty crates, which changes only with its dependencies.
FROM ${RUST_IMAGE} AS outline
COPY services/pqdns /outline
RUN cd /outline \
 && find . -type f ! -name 'Cargo.*' ! -path '*/src/lib.rs' ! -path '*/src/main.rs' -delete \
 && find . -type d -empty -delete \
 && for file in */src/lib.rs; do : >"$file"; done \
 && for file in */src/main.rs; do echo 'fn main() {}' >"$file"; done

FROM ${RUST_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends cmake g++ libclang-dev libssl-dev make pkg-config \
 && rm -rf /var/lib/apt/lists/*
ENV PQLAB_BUILD_CACHE=/cache
COPY scripts/cargo.sh scripts/env.sh scripts/liboqs.sh /source/scripts/
COPY --from=outline /outline /source/services/pqdns
RUN /source/scripts/cargo.sh build --locked --release -p pqdns
COPY services/pqdns /source/services/pqdns
# Cargo judges by file times, and the sources are older than the empty crates' build.
RUN find /source/services/pqdns -name '*.rs' -exec touch {} + \
 && /source/scripts/cargo.sh build --locked --release -p pqdns \
 && install -D -s /cache/cargo/release/pqdns /out/pqdns
