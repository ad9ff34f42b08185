# A user's image with nothing in it but one static program: no shell, and no C library. The context is build/bin.
FROM scratch
COPY pqlab-coredns /my-server
