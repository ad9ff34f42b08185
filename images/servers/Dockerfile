# The name servers and stock resolvers, and dig. The context is the repository's root.
ARG DEBIAN_IMAGE=docker.io/library/debian:bookworm-slim
ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG PQDNS_IMAGE=localhost/pqlab-pqdns:dev
# `compiled`, or `prebuilt` to take CoreDNS from build/bin.
ARG BINARIES=compiled

FROM ${GO_IMAGE} AS compiled
COPY services/coredns /source
RUN --mount=type=cache,id=pqlab-go,target=/cache \
    GOCACHE=/cache/build GOMODCACHE=/cache/modules CGO_ENABLED=0 \
    go -C /source build -trimpath -buildvcs=false -ldflags='-s -w' -o /out/pqlab-coredns .

FROM ${DEBIAN_IMAGE} AS prebuilt
COPY build/bin/pqlab-coredns /out/pqlab-coredns

FROM ${BINARIES} AS binaries

FROM ${PQDNS_IMAGE} AS pqdns

# Not on the pqdns image itself, or every change to pqdns would install these packages again.
FROM ${DEBIAN_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ethtool iproute2 libssl3 socat \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --no-log-init --create-home pqlab
# The packages make control keys as they install. No testbed uses them.
RUN apt-get update \
 && apt-get install -y --no-install-recommends bind9 bind9-dnsutils knot nftables nsd unbound \
 && rm -rf /var/lib/apt/lists/* /etc/bind/rndc.key /etc/nsd/*.key /etc/unbound/*.key
COPY --from=binaries /out/pqlab-coredns /usr/local/bin/pqlab-coredns
COPY --from=pqdns /usr/local/bin/pqdns /usr/local/bin/pqdns
USER 65532:65532
CMD ["pqlab-coredns", "-version"]
