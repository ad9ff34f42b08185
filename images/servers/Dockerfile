# The name servers and stock resolvers, and dig. The context is the repository's root.
ARG DEBIAN_IMAGE=docker.io/library/debian:bookworm-slim
ARG PQDNS_IMAGE=localhost/pqlab-pqdns:dev
# Made by compile.Dockerfile, or by ../prebuilt.Dockerfile.
ARG PROGRAM_IMAGE=localhost/pqlab-program:servers

FROM ${PROGRAM_IMAGE} AS program

FROM ${PQDNS_IMAGE} AS pqdns

# Not on the pqdns image itself, or every change to pqdns would install these packages again.
FROM ${DEBIAN_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ethtool iproute2 libssl3 socat \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --no-log-init --create-home pqlab
# The packages make control keys as they install. No testbed uses them.
RUN apt-get update \
 && apt-get install -y --no-install-recommends bind9 bind9-dnsutils knot knot-resolver nftables nsd \
      pdns-recursor unbound \
 && rm -rf /var/lib/apt/lists/* /etc/bind/rndc.key /etc/nsd/*.key /etc/unbound/*.key
COPY --from=program /out/pqlab-coredns /usr/local/bin/pqlab-coredns
COPY --from=pqdns /usr/local/bin/pqdns /usr/local/bin/pqdns
USER 65532:65532
CMD ["pqlab-coredns", "-version"]
