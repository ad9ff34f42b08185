# In place of a compile.Dockerfile: the program that `make build` made. The context is the repository's root.
FROM scratch
ARG PROGRAM
COPY build/bin/${PROGRAM} /out/
