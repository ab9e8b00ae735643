# From the root of the repository:
#   docker build --file deploy/Dockerfile --tag driftwindow:dev .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY internal internal
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/go/cache \
    GOCACHE=/go/cache CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/bin/ \
      -ldflags "-s -w -X github.com/driftwindow/driftwindow/internal/cli.stamp=$VERSION" ./cmd/... && \
    mkdir /out/data

# Not scratch or Alpine: the reporter loads ClickHouse with glibc's dlopen, and
# needs glibc to start even when ClickHouse is elsewhere.
FROM debian:13-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /var/lib/driftwindow
ENV HOME=/var/lib/driftwindow XDG_DATA_HOME=/var/lib
USER 65532:65532
CMD ["reporter", "--help"]
