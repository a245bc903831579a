# The official Redis image with the module and shorten-cli. See docs/install.md.
# packaging/check-dockerfile keeps both versions at those that are tested.

# The build's glibc must be no newer than the Redis image's.
FROM rust:1.94.0-bookworm AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends libclang-dev python3 \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
# One package at a time, so that the module is built with no other package's features.
RUN cargo build --release --locked --package redis-shorten \
    && cargo build --release --locked --package shorten-cli \
    && python3 packaging/notices.py target/licenses

FROM redis:8.8.0
# shorten-cli needs them to verify a rediss:// server.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
# The image's entry point loads every module in this folder, whatever the arguments.
COPY --from=build /source/target/release/libshorten.so /usr/local/lib/redis/modules/
COPY --from=build /source/target/release/shorten-cli /usr/local/bin/
COPY --from=build /source/target/licenses /usr/local/share/doc/redis-shorten/licenses
COPY LICENSE /usr/local/share/doc/redis-shorten/
# The entry point would leave root only for redis-server, and --entrypoint skips even that.
USER redis
CMD ["redis-server", "--appendonly", "yes"]
