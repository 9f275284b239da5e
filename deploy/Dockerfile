# Build from the root of the repository:  docker build --file deploy/Dockerfile --tag pawl:0.1.0 .

FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY . .
# The native modules ship their binaries, so no package needs its install script.
RUN npm ci --ignore-scripts --no-audit --no-fund && npm run build
# The bundle needs only the root package's dependencies, at the versions in the lock file.
RUN npm ci --ignore-scripts --no-audit --no-fund --omit=dev --workspaces=false

FROM node:24-bookworm-slim
# RocksDB needs libatomic1.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends libatomic1 tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/node_modules /opt/pawl/node_modules
COPY --from=build /src/package.json /src/LICENSE /opt/pawl/
COPY --from=build /src/dist /opt/pawl/dist
RUN chmod 755 /opt/pawl/dist/cli.js \
  && ln -s /opt/pawl/dist/cli.js /usr/local/bin/pawl \
  && install -d -o 1000 -g 1000 -m 700 /var/lib/pawl

# The base image's user `node`. Kubernetes can only tell from a number that it is not root.
USER 1000:1000
WORKDIR /var/lib/pawl
VOLUME /var/lib/pawl
EXPOSE 7340
HEALTHCHECK --interval=10s --start-period=5m \
  CMD ["node", "--eval", "fetch('http://127.0.0.1:7340/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# tini passes SIGTERM and SIGHUP on to Pawl, and reaps what an app's processes leave behind.
ENTRYPOINT ["tini", "--", "pawl"]
# The config is named, so that a missing mount stops the start and does not open an unguarded chain.
CMD ["serve", "--config", "/etc/pawl/pawl.yaml", "--data", "/var/lib/pawl/data", "--host", "0.0.0.0"]
