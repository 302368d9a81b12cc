FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags -s -o /image/cairn ./cmd/cairn && mkdir -m 700 /image/data /image/tmp

FROM scratch
COPY --from=build --chown=65532:65532 /image /
USER 65532:65532
VOLUME /data
EXPOSE 6379
# Protected mode stays on: clients outside the container need --requirepass.
ENTRYPOINT ["/cairn", "serve", "--dir", "/data", "--bind", "*", "-::*"]
