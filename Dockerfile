FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags -s -o /image/cairn ./cmd/cairn
# The links serve those who replace the entry point, as `command` does in Kubernetes.
RUN cd /image && mkdir -m 700 data && mkdir -m 1777 tmp && mkdir -p usr/local/bin && \
    for name in cairn redis-server valkey-server; do ln -s ../../../cairn usr/local/bin/$name; done

FROM scratch
COPY --from=build --chown=65532:65532 /image /
USER 65532:65532
VOLUME /data
WORKDIR /data
EXPOSE 6379
ENV PATH=/usr/local/bin
# A configuration file and the arguments both override these. Protected mode
# stays on: clients outside the container need --requirepass.
ENV CAIRN_DEFAULTS="--dir /data --bind * -::*"
# There is no HEALTHCHECK, which could not know the port, password or certificates. See packaging/compose.yaml.
ENTRYPOINT ["/cairn", "entrypoint"]
