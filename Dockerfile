# Untested: no container engine has built this file.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/segno ./cmd/segno && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/segno /segno
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV HOME=/data TMPDIR=/data
WORKDIR /data
VOLUME /data
EXPOSE 7420
ENTRYPOINT ["/segno"]
# It starts only with SEGNO_TLS_CERT and SEGNO_TLS_KEY, or SEGNO_BEHIND_PROXY=true: see docs/access.md.
CMD ["serve", "--listen", "0.0.0.0:7420"]
