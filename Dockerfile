# The same files that `make image` writes with no container engine.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go run ./deploy/release rootfs --platforms "linux/$TARGETARCH" --version "$VERSION" --out /rootfs \
    && chown 65532:65532 /rootfs/var/lib/beaver

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.source=https://github.com/mcp-beaver/mcp-beaver \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.licenses=MIT
COPY --from=build /rootfs /
USER 65532:65532
ENV PATH=/usr/local/bin HOME=/var/lib/beaver XDG_STATE_HOME=/var/lib
EXPOSE 8080/tcp
ENTRYPOINT ["/usr/local/bin/mcp-beaver"]
CMD ["serve","/spec/server.mcp.kdl","--http",":8080"]
