# Compiles /out/pqlab-coredns. The context is the repository's root.
ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm

FROM ${GO_IMAGE}
COPY services/coredns /source
RUN CGO_ENABLED=0 go -C /source build -trimpath -buildvcs=false -ldflags='-s -w' -o /out/pqlab-coredns . \
 && go clean -cache -modcache
