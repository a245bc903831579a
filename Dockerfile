# The official Redis image with the module and shorten-cli. See docs/install.md.
#
# UNTESTED: this file has never been built or run.

# The build's glibc must be no newer than the Redis image's.
FROM rust:1-bookworm AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends libclang-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
# One package at a time, so that the module is built with no other package's features.
RUN cargo build --release --locked --package redis-shorten \
    && cargo build --release --locked --package shorten-cli

FROM redis:8
# shorten-cli needs them to verify a rediss:// server.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
# From Redis 8 on, the image's entry point loads every module in this folder, whatever the arguments.
COPY --from=build /source/target/release/libshorten.so /usr/local/lib/redis/modules/
COPY --from=build /source/target/release/shorten-cli /usr/local/bin/
COPY LICENSE /usr/local/share/doc/redis-shorten/
CMD ["redis-server", "--appendonly", "yes"]
