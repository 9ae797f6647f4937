FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# The mounts keep downloaded and compiled dependencies from one build to the next.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --package reportq --bin reportq \
    && cp target/release/reportq .

FROM debian:bookworm-slim
# curl is for health checks, and tzdata for schedules. A new named volume takes its owner and mode from /data.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 reportq \
    && install -d --owner reportq --group reportq --mode 700 /data
COPY --from=build /src/reportq /usr/local/bin/reportq
USER 10001
WORKDIR /data
ENV REPORTQ_DATA_DIR=/data REPORTQ_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["reportq"]
